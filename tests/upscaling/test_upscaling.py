import numpy as np
import pytest
import torch
from helpers import as_bytes, psnr, reduced, scene

import lfsr_cli
from lfsr_cli.errors import ModelError
from lfsr_cli.imaging.resize import bicubic, matlab_resize
from lfsr_cli.lightfield import each_view
from lfsr_cli.models.engine import Engine
from lfsr_cli.progress import unreported
from lfsr_cli.synthetic.scenes import Layer, disc, render
from lfsr_cli.upscaling import windows
from lfsr_cli.upscaling.ensemble import self_ensemble
from lfsr_cli.upscaling.tiles import blend_tiles


def gain_over_bicubic(truth, scale=2, **options):
    small = reduced(truth, scale)
    return psnr(lfsr_cli.upscale(small, scale, **options).data, truth) - psnr(
        lfsr_cli.upscale(small, scale, "bicubic").data, truth
    )


@pytest.mark.parametrize(
    ("scale", "model", "least"), [(2, "m2mt", 5), (4, "m2mt", 3), (2, "photo", 2), (4, "photo", 2)]
)
def test_light_fields_beat_bicubic(scale, model, least):
    assert gain_over_bicubic(scene(size=(64, 80)), scale, model=model) > least


@pytest.mark.parametrize(("scale", "model"), [(2, "auto"), (4, "auto"), (2, "spbp-s"), (2, "spbp-m"), (2, "m2mt")])
def test_single_images_beat_bicubic(scale, model):
    assert gain_over_bicubic(scene((1, 1), (160, 200)), scale, model=model) > 0.5


@pytest.mark.parametrize("grid", [(7, 6), (2, 3), (1, 9)])
def test_every_view_of_any_grid_comes_out_in_its_place(grid):
    truth = scene(grid, (40, 48))
    small = reduced(truth)
    ours, plain = (lfsr_cli.upscale(small, model=model).data for model in ("m2mt", "bicubic"))
    assert all(psnr(ours[view], truth[view]) > psnr(plain[view], truth[view]) + 1 for view in np.ndindex(grid))


@pytest.mark.parametrize(
    ("grid", "count"), [((5, 5), 1), ((7, 7), 4), ((9, 9), 4), ((14, 14), 9), ((2, 11), 3), ((15, 10), 6)]
)
def test_as_few_windows_as_cover_the_grid(grid, count):
    cover = windows.cover(grid, 5)
    assert len(cover) == count
    assert sorted(view for window in cover for view in window.outputs) == list(np.ndindex(grid))
    assert all(tuple(window.positions[place]) == view for window in cover for view, place in window.outputs.items())


@pytest.mark.parametrize("shape", [(5, 5, 1, 1, 3), (3, 2, 1, 9, 1), (5, 5, 3, 2, 4), (1, 1, 1, 1, 3), (1, 1, 5, 3, 2)])
@pytest.mark.parametrize(
    ("dtype", "level"), [(np.uint8, 200), (np.uint16, 51400), (np.float32, 0.8), (np.float64, 200.0)]
)
def test_size_type_and_range_are_kept(shape, dtype, level):
    result = lfsr_cli.upscale(np.full(shape, level, dtype), 4).data
    assert (result.shape, result.dtype) == ((*shape[:2], 4 * shape[2], 4 * shape[3], shape[4]), dtype)
    np.testing.assert_allclose(result, level, rtol=0.03)


def test_black_stays_black():
    assert lfsr_cli.upscale(np.zeros((5, 5, 12, 14, 3), np.uint8)).data.max() == 0


def test_16_bits_are_not_cut_to_8():
    views = (scene(size=(12, 16)) * 65535).astype(np.uint16)
    assert len(np.unique(lfsr_cli.upscale(views).data % 257)) > 200


@pytest.mark.parametrize("model", ["m2mt", "photo"])
def test_colour_is_kept(model):
    truth = scene()
    assert np.abs(lfsr_cli.upscale(reduced(truth), model=model).data - truth).mean((0, 1, 2, 3)).max() < 0.012


def test_each_chroma_method_beats_the_cheaper_one_on_noise():
    truth = scene(size=(40, 48))
    small = reduced(truth) + np.random.default_rng(0).normal(0, 0.025, (5, 5, 20, 24, 3)).astype(np.float32)
    errors = [
        np.square(lfsr_cli.upscale(small, chroma=method).data - truth).mean()
        for method in ("bicubic", "auto", "network")
    ]
    assert errors[0] > 1.1 * errors[1] > 1.1**2 * errors[2]


@pytest.mark.parametrize("grid", [(1, 1), (5, 5)])
def test_alpha_edges_are_crisp_and_have_no_fringe(grid):
    shape = Layer(np.ones((48, 48, 1), np.float32), 0.6, opacity=disc((48, 48), (24, 24), 15))
    alpha = render([shape], grid, (48, 48))
    small = reduced(alpha).clip(0, 1)
    small[small < 0.02] = 0
    colour = np.where(small > 0, np.float32([0.9, 0.8, 0.2]), np.float32([0, 0, 1]))
    ours, plain = (
        lfsr_cli.upscale(np.concatenate([colour, small], -1), model=model).data for model in ("auto", "bicubic")
    )
    assert psnr(ours[..., 3:], alpha) > psnr(plain[..., 3:], alpha) + 3
    assert np.abs(ours[ours[..., 3] > 0.02][:, :3] - (0.9, 0.8, 0.2)).max() < 0.02


def test_center_only_is_the_central_view_of_the_whole():
    views = as_bytes(scene((5, 4), (12, 16)))
    assert np.array_equal(lfsr_cli.upscale(views, center_only=True).data[0, 0], lfsr_cli.upscale(views).data[2, 1])


@pytest.mark.parametrize(("size", "tile"), [((1, 1), 16), ((17, 50), 16), ((33, 32), 32), ((100, 41), 24)])
def test_blending_restores_what_was_cut_up(size, tile):
    picture = np.random.default_rng(0).random(size, np.float32)

    def enlarge(rows, columns):
        assert max(picture[rows, columns].shape) <= tile
        return [np.kron(picture[rows, columns], np.ones((2, 2)))]

    np.testing.assert_allclose(
        blend_tiles(enlarge, size, 2, tile, 8, unreported)[0], np.kron(picture, np.ones((2, 2))), atol=1e-6
    )


def test_tiles_leave_no_seams():
    small = reduced(scene(size=(64, 96)))
    whole, tiled = (lfsr_cli.upscale(small, model="m2mt", tile=tile).data for tile in (None, 24))
    assert 0 < np.abs(whole - tiled).mean((0, 1, 2, 4)).max() < 0.5 / 255


@pytest.mark.parametrize("grid", [(5, 5), (1, 1)])
def test_the_ensemble_commutes_with_turning(grid):
    views = scene(grid, (10, 14))
    turned = np.rot90(np.rot90(views, axes=(0, 1)), axes=(2, 3))

    def mismatch(tta):
        first, second = (lfsr_cli.upscale(x, model="m2mt", tta=tta, precision="fp32").data for x in (views, turned))
        return np.abs(np.rot90(np.rot90(first, axes=(0, 1)), axes=(2, 3)) - second).max()

    assert mismatch(True) < 1e-4 < mismatch(False)


def test_the_ensemble_turns_views_with_pixels():
    seen = []
    ramp = torch.arange(3.0)[:, None, None, None] + torch.arange(4.0)[:, None] + torch.zeros(1, 3, 3, 4, 4)
    assert torch.equal(self_ensemble(lambda x: seen.append(x) or x, ramp, has_views=True), ramp)
    assert all(x.diff(dim=axis).mean() == x.diff(dim=axis + 2).mean() for x in seen for axis in (1, 2))


def test_running_out_of_memory_retries_smaller_for_that_input_alone(monkeypatch):
    run, small = Engine._run, reduced(scene(size=(48, 80)))
    whole, expected = (lfsr_cli.upscale(small, model="m2mt", tile=tile).data for tile in (None, 20))

    def limited(self, inputs, *rest):
        if max(inputs.shape[-2:]) > limit:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return run(self, inputs, *rest)

    monkeypatch.setattr(Engine, "_run", limited)
    limit = 20
    assert np.array_equal(lfsr_cli.upscale(small, model="m2mt").data, expected)
    limit = 4
    with pytest.raises(ModelError, match="out of memory"):
        lfsr_cli.upscale(small, model="m2mt")
    limit = 1000
    assert np.array_equal(lfsr_cli.upscale(small, model="m2mt").data, whole)
    assert not np.array_equal(whole, expected)


def test_bicubic_is_pytorchs():
    views = scene((1, 1), (9, 11))
    expected = torch.nn.functional.interpolate(
        torch.from_numpy(views[0]).permute(0, 3, 1, 2), scale_factor=4, mode="bicubic"
    )
    np.testing.assert_allclose(
        each_view(lambda view: bicubic(view, 4), views)[0], expected.permute(0, 2, 3, 1), atol=1e-6
    )


def test_matlab_halving_has_its_taps_and_mirrors_the_edge():
    weights = matlab_resize(np.eye(12)[:, :, None, None].repeat(2, 2), 0.5)[:, :, 0, 0] * 256
    np.testing.assert_allclose(weights[3:11, 3], [-3, -9, 29, 111, 111, 29, -9, -3])
    np.testing.assert_allclose(weights[:5, 0], [111 + 29, 111 - 9, 29 - 3, -9, -3])
