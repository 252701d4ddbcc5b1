"""Inputs on which the bare networks fall below bicubic."""

import cv2
import numpy as np
import pytest
from helpers import ROOT, as_bytes, photograph, psnr, reduced, scene
from PIL import Image

import lfsr_cli
from lfsr_cli import LightField
from lfsr_cli.geometry.orientation import find_orientation
from lfsr_cli.imaging.colour import grey
from lfsr_cli.imaging.sharpening import blur, undo_unsharp, unsharp
from lfsr_cli.lightfield import each_view
from lfsr_cli.synthetic.scenes import Layer, noise_texture, render
from lfsr_cli.upscaling.auto import defects
from lfsr_cli.upscaling.options import UpscaleOptions
from lfsr_cli.upscaling.upscaler import Upscaler


@pytest.fixture(scope="module")
def auto():
    upscalers = {scale: Upscaler(UpscaleOptions(scale=scale)) for scale in (2, 4)}
    return lambda views, scale=2: upscalers[scale].run(LightField.from_array(views))


@pytest.fixture(scope="module")
def clean(auto):
    truth = scene(size=(64, 80))
    return truth, auto(reduced(truth)).stream.collect().data


def noisy(views, level):
    return views + np.random.default_rng(0).normal(0, level / 255, views.shape).astype(np.float32)


def jpeg(views, quality):
    def compress(view):
        return cv2.imdecode(
            cv2.imencode(".jpg", view[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR_RGB
        )

    return each_view(compress, as_bytes(views)).astype(np.float32) / 255


def gain(result, small, truth):
    return psnr(result.stream.collect().data, truth) - psnr(lfsr_cli.upscale(small, model="bicubic").data, truth)


@pytest.mark.parametrize("grid", [(5, 5), (9, 9)])
def test_clean_input_gets_m2mt_and_noisy_gets_photo(auto, grid):
    small = reduced(scene(grid, (128, 160)))
    for views in (small, as_bytes(small)):
        assert auto(views).summary == "2x with m2mt (like a clean reduction)"
    assert auto(noisy(small, 5)).model == auto(small[:, :, :11]).model == "photo"


@pytest.mark.parametrize("grid", [(2, 2), (1, 5)])
def test_soft_scenes_and_small_grids_are_well_above_bicubic_under_photo_too(grid):
    for truth in (scene(grid), each_view(lambda view: blur(view, 1.5), scene(grid))):
        ours, plain = (
            psnr(lfsr_cli.upscale(reduced(truth), model=model).data, truth) for model in ("photo", "bicubic")
        )
        assert ours > plain + 0.5


def test_a_soft_scene_without_noise_is_not_sharpened(auto):
    truth = each_view(lambda view: blur(view, 4), scene(size=(96, 128)))
    result = auto(small := reduced(truth, 4), 4)
    assert psnr(result.stream.collect().data, truth) > psnr(lfsr_cli.upscale(small, 4, "bicubic").data, truth) + 1


def test_crops_of_real_captures_never_get_m2mt(auto, shared):
    for name in ("captures/noisy_table", "captures/toy_9x9", "captures/field_9x9", "test/bikes_illum"):
        assert auto(lfsr_cli.load(shared / "data" / name, views=5).data[:, :, 96:192, 96:192], 4).model == "photo"


def test_auto_chooses_and_runs_at_4x_too(auto):
    truth = scene(size=(96, 128))
    for small, model in ((reduced(truth, 4), "m2mt"), (noisy(reduced(truth, 4), 5), "photo")):
        result = auto(small, 4)
        assert (result.model, result.scale) == (model, 4)
        assert psnr(result.stream.collect().data, truth) > psnr(lfsr_cli.upscale(small, 4, "bicubic").data, truth) + 2


def test_fine_texture_is_not_taken_for_noise_or_sharpening(auto):
    views = render([Layer(noise_texture((300, 300), np.random.default_rng(0)), 1.3)], (5, 5), (256, 256))
    assert auto(reduced(views)).summary == "2x with m2mt (like a clean reduction)"


def test_a_box_reduction_gets_photo(auto):
    truth = scene(size=(64, 80))
    small = each_view(lambda view: cv2.resize(view, (40, 32), interpolation=cv2.INTER_AREA), truth)
    result = auto(small)
    assert "photo (unlike" in result.summary
    assert gain(result, small, truth) > 2


def test_a_zipper_gets_photo(auto):
    views = noisy(reduced(scene(size=(160, 200))), 0.7)
    assert auto(views).model == "m2mt"
    views[:, :, ::2] = 1.08 * (0.7 * views[:, :, ::2] + 0.3 * np.roll(views[:, :, ::2], 1, 3))
    assert auto(views).summary == "2x with photo (unlike a clean reduction)"


def test_real_scenes_get_the_right_weights(auto, shared):
    for name in ("bedroom", "bicycle", "bikes_illum"):
        views = lfsr_cli.load(shared / "data/test" / name).data.astype(np.float32) / 255
        for scale in (2, 4):
            assert auto(reduced(views, scale), scale).summary == f"{scale}x with m2mt (like a clean reduction)"
        assert auto(noisy(reduced(views, 4), 5)).model == "photo"
        boxed = views[:, :, :372, :512].reshape(5, 5, 186, 2, 256, 2, 3).mean((3, 5))
        assert auto(boxed, 2).model == "photo"
    assert auto(views).model == "photo"


@pytest.mark.parametrize(
    ("store", "note"),
    [
        (lambda x: x[::-1], "reversed"),
        (lambda x: x.swapaxes(0, 1), "swapped"),
        (lambda x: x[::-1].swapaxes(0, 1), "swapped, one"),
    ],
)
def test_wrong_orientations_are_turned_and_turned_back(auto, clean, store, note):
    truth, expected = clean
    result = auto(store(reduced(truth)))
    assert note in result.summary
    assert psnr(result.stream.collect().data, store(truth)) == pytest.approx(psnr(expected, truth), abs=0.3)


def test_the_centre_of_a_turned_even_grid_is_the_stored_one():
    views = reduced(scene((4, 4), (64, 80)))[::-1]
    assert np.array_equal(lfsr_cli.upscale(views, center_only=True).data[0, 0], lfsr_cli.upscale(views).data[1, 1])


def test_orientation_gives_no_answer_without_parallax_and_keeps_stripes():
    still = grey(scene((1, 1))).repeat(5, 0).repeat(5, 1)
    assert find_orientation(noisy(still, 2)) is None
    stripes = np.sin(np.arange(99, dtype=np.float32) / 2)[None, :, None].repeat(99, 0) / 4 + 0.5
    assert find_orientation(render([Layer(stripes, 0.5)], (5, 5), (48, 48))[::-1, ..., 0]) is None


def test_real_reversed_rows_are_found(auto, shared):
    assert "reversed" in auto(lfsr_cli.load(shared / "data/forms/rows_reversed").data).summary
    assert "reversed" not in auto(lfsr_cli.load(shared / "data/forms/hci_cotton").data).summary


@pytest.mark.parametrize("disparity", [8, -14])
def test_large_disparity_is_sheared_away(auto, disparity):
    truth = scene(size=(96, 112), disparity=disparity)
    assert gain(auto(reduced(truth)), reduced(truth), truth) > 3


def test_black_corners_stay_black_and_spoil_nothing(auto, clean):
    truth, expected = clean
    small = reduced(truth)
    small[::4, ::4] = 0
    output = auto(small).stream.collect().data
    assert output[::4, ::4].max() == 0
    assert psnr(output[1:4], truth[1:4]) > psnr(expected[1:4], truth[1:4]) - 0.7


@pytest.mark.parametrize(
    "gains", [np.float32(0.03), np.random.default_rng(0).uniform(0.6, 1, (5, 5, 1, 1, 1)).astype("f")]
)
def test_dim_and_unequal_views_keep_their_own_brightness(auto, clean, gains):
    truth, expected = clean
    output = auto(gains * reduced(truth)).stream.collect().data
    assert psnr(output / gains, truth) > psnr(expected, truth) - 0.4


def test_wild_samples_are_replaced_with_a_warning(auto, clean):
    truth, expected = clean
    small = reduced(truth)
    small[2, 2, 5, 5], small[0, 1, 9, 9, 0], small[4, 4, 0, 0, 1] = np.nan, 1e30, -np.inf
    result = auto(small)
    assert result.warnings == ["5 sample(s) were NaN or far out of range, and were replaced"]
    assert psnr(result.stream.collect().data, truth) > psnr(expected, truth) - 0.1


@pytest.mark.parametrize(("quality", "coarseness"), [(30, 1.67), (50, 1.0), (80, 0.4), (90, 0.2)])
def test_jpeg_is_read_from_the_pixels_even_after_cropping(quality, coarseness):
    views = scene((1, 1), (200, 280))
    assert defects.jpeg_coarseness(grey(views[0, 0])) == 0
    for pictures in (grey(jpeg(views, quality))[0, 0], grey(jpeg(views, quality))[0, 0, 3:, 5:]):
        assert defects.jpeg_coarseness(pictures) == pytest.approx(coarseness, rel=0.2)


@pytest.mark.parametrize(("grid", "size"), [((5, 5), (80, 96)), ((1, 1), (200, 300))])
@pytest.mark.parametrize("spoil", [lambda x: jpeg(x, 50), lambda x: noisy(x, 8)], ids=["jpeg", "noise"])
def test_compressed_and_noisy_input_is_no_worse_than_bicubic(auto, grid, size, spoil):
    truth = scene(grid, size)
    small = spoil(reduced(truth))
    assert gain(auto(small), small, truth) > 0


@pytest.mark.parametrize(("name", "quality"), [("a.webp", 50), ("a.avif", 40)])
def test_lossy_webp_and_avif_are_trusted_less_and_lossless_webp_is_not(tmp_path, name, quality):
    truth = as_bytes(photograph("chelsea")[:160, 60:220])
    small = Image.fromarray(truth).resize((80, 80), Image.Resampling.BICUBIC)
    small.save(tmp_path / name, quality=quality)
    ours, bare = (lfsr_cli.upscale(tmp_path / name, 2, model).data[0, 0] for model in ("auto", "spbp-l"))
    assert np.square(ours - np.float32(truth)).mean() < np.square(bare - np.float32(truth)).mean()
    small.save(tmp_path / "exact.webp", lossless=True)
    assert (lfsr_cli.upscale(tmp_path / "exact.webp").data == lfsr_cli.upscale(np.asarray(small)).data).all()


def test_more_views_of_the_same_few_edges_are_no_evidence_of_sharpening():
    picture = unsharp(grey(photograph("coffee"))[60:84, 200:224], 1)
    assert defects.halo(np.stack([picture] * 3)) == defects.halo(picture[None]) == -np.inf


@pytest.mark.parametrize("radius", [0.8, 1.5])
def test_sharpening_is_taken_out_first_whatever_its_radius(auto, radius):
    truth = noisy(scene(size=(144, 160)), 2)
    small = each_view(lambda view: unsharp(view, 1.5, radius), reduced(truth))
    result = auto(small)
    assert "already sharpened" in result.summary
    assert gain(result, small, truth) > 3


def test_the_example_counts_as_clean():
    upscaled = Upscaler(UpscaleOptions(scale=4)).run(lfsr_cli.load(ROOT / "examples/wall"))
    assert upscaled.summary == "4x with m2mt (like a clean reduction)"


def test_undo_unsharp_is_the_inverse():
    picture = scene((1, 1))[0, 0]
    np.testing.assert_allclose(undo_unsharp(unsharp(picture, 1.5), 1.5), picture, atol=3e-3)


def test_a_jpegs_speckles_around_a_highlight_are_not_sharpened(tmp_path):
    picture = np.uint8(255 * photograph("coffee")[:96, :96])
    picture[40:72, 40:72] = 40
    picture[53:59, 52:57] = 255
    Image.fromarray(picture).save(tmp_path / "a.jpg", quality=80)
    near = np.zeros((96, 96), bool)
    near[48:64, 48:64], near[51:61, 50:59] = True, False
    ours, plain, bare = (
        lfsr_cli.upscale(tmp_path / "a.jpg", 4, model).data[0, 0][near.repeat(4, 0).repeat(4, 1)].std()
        for model in ("auto", "bicubic", "spbp-l")
    )
    assert ours < min(1.2 * plain, 0.6 * bare)
