import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from helpers import only_error, photograph, psnr

import lfsr_cli
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.sectors import MIRRORS, PLANES, AlignedViews, mirrored_planes
from lfsr_cli.lightfield import LightField
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.options import Precision
from lfsr_cli.models.registry import Models
from lfsr_cli.synthetic.camera import F01, ILLUM
from lfsr_cli.synthetic.optics import Optics
from lfsr_cli.training.captures import Shot
from lfsr_cli.training.corpus import Corpus

OPTICS = Optics(blur=0.4, crosstalk=0.6, dip=0.4, rim=6)


def captured(path, camera, brightness_share=0):
    random = np.random.default_rng(3)
    corpus = Corpus(photographs=[np.uint8(255 * photograph("coffee"))])
    shot = Shot.drawn(corpus, camera, 44, random, brightness_share)
    white = shot.camera.digitised(0.8 * OPTICS.fall_off(shot.camera.rays()))  # A blown frame shows no lenses.
    Path(path).write_bytes(
        shot.camera.capture(shot.sensor_values(OPTICS, 4, random), white if brightness_share else None)
    )
    return shot


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("still") / "a.lfr"
    return path, captured(path, ILLUM).truth(1)


@pytest.fixture(scope="module")
def views(capture):
    return lfsr_cli.load(capture[0]).data.astype(np.float32) / 65535


def picture(source, scale=4, model="still", **options):
    result = lfsr_cli.upscale(source, scale, model, center_only=True, **options)
    assert result.grid == (1, 1)
    return result.data[0, 0] / result.white


@pytest.mark.parametrize("camera", [F01, ILLUM], ids=["F01", "Illum"])
@pytest.mark.parametrize("brightness_share", [0, 1], ids=["in range", "blown"])
def test_it_takes_all_the_views_of_a_capture_and_beats_bicubic(tmp_path, camera, brightness_share):
    shot = captured(path := tmp_path / "a.lfr", camera, brightness_share)
    truth = shot.truth(lfsr_cli.load(path, views=1).metadata.brightest)
    result = picture(path, model="auto" if camera is F01 else "still")
    assert np.array_equal(result, picture(lfsr_cli.load(path)))
    assert psnr(result, truth) > psnr(picture(path, model="bicubic"), truth) + 1.5


def test_it_beats_photo_and_gains_from_more_views(capture):
    path, truth = capture
    of_all, of_three = (psnr(picture(path, views=count), truth) for count in ("all", 3))
    assert of_all > of_three
    assert of_all > psnr(picture(path, model="photo"), truth) + 1


def test_at_2x_it_is_the_same_picture(views):
    large, small = picture(views), picture(views, 2)
    assert psnr(cv2.resize(large, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), small) > 50


@pytest.mark.parametrize("part", [np.s_[3:6, 3:6], np.s_[4:6, 4:6], np.s_[4:5], np.s_[:, 4:5], np.s_[1:, 2:8]], ids=str)
def test_any_grid_beats_bicubic(capture, views, part):
    assert psnr(picture(views[part]), capture[1]) > psnr(picture(views, model="bicubic"), capture[1]) + 0.5


@pytest.mark.parametrize(
    "fault", ["black corners", "black ring", "swapped", "reversed", "tinted", "dim", "larger grid"]
)
def test_faults_in_the_views_cost_little(capture, views, fault):
    spoiled, gain = views.copy(), 1
    if fault == "black corners":
        spoiled[::8, ::8] = 0
    elif fault == "black ring":
        spoiled[::8] = spoiled[:, ::8] = 0
    elif fault == "tinted":
        spoiled[:3] *= np.float32([0.8, 0.7, 0.6])
    elif fault == "dim":
        spoiled *= (gain := 0.1)
    elif fault == "larger grid":
        spoiled = np.pad(views, [(2, 2)] * 2 + [(0, 0)] * 3)
    else:
        spoiled = views.swapaxes(0, 1) if fault == "swapped" else views[::-1]
    assert psnr(picture(spoiled) / gain, capture[1]) > psnr(picture(views), capture[1]) - 0.5


@pytest.mark.parametrize("shape", [(3, 3, 1, 1, 3), (5, 5, 2, 9, 1), (2, 2, 9, 3, 4), (3, 3, 8, 8, 2)], ids=str)
def test_tiny_flat_views_of_any_channels_stay_flat(shape):
    result = lfsr_cli.upscale(np.full(shape, 140, np.uint8), 2, "still").data
    assert (result.shape, result.dtype) == ((1, 1, 2 * shape[2], 2 * shape[3], shape[4]), np.uint8)
    assert (result == 140).all()


def test_a_blown_area_stays_white(views):
    blown = views.copy()
    blown[:, :, :, 20:] = 1
    assert picture(blown)[:, 4 * 25 :].min() > 0.999


def test_tiles_leave_no_seams(views):
    assert psnr(picture(views, tile=36), picture(views)) > 48


@pytest.mark.parametrize("mirror", MIRRORS)
def test_mirrored_planes_are_those_of_the_mirrored_views(views, mirror):
    def turned(array, planes):
        for rows, columns in planes:
            axis = rows if mirror == "rows" else columns
            array = array.swapaxes(rows, columns) if mirror == "diagonal" else np.flip(array, axis)
        return np.ascontiguousarray(array)

    def planes_of(data, disparity):
        offsets = np.argwhere(np.ones((9, 9)))
        aligned = AlignedViews(LightField(data, 1.0), offsets, offsets - 4, np.ones((81, 3), np.float32), disparity)
        return aligned.planes(*(slice(0, side) for side in disparity.shape))

    field = LightField(views, 1.0)
    disparity = AlignedViews.of(field, NormalisedViews.of(field), (4, 4)).disparity
    expected = planes_of(turned(views, [(0, 1), (2, 3)]), turned(disparity, [(0, 1)]))
    np.testing.assert_allclose(mirrored_planes(planes_of(views, disparity), mirror), expected, atol=0.01)


def test_the_ensemble_gains_a_little(capture, views):
    assert 0 < psnr(picture(views, tta=True), capture[1]) - psnr(picture(views), capture[1]) < 0.5


@pytest.mark.parametrize(("precision", "least"), [(Precision.FP32, 90), (Precision.INT16, 55)])
def test_the_kernels_agree_with_plain_torch(precision, least):
    network = Models(["still"], 4).network("still")
    inputs = 0.5 + 0.02 * torch.randn(2, PLANES, 13, 18, generator=torch.Generator().manual_seed(0))
    tuned = network.prepared_for(Hardware(torch.device("cpu"), precision))
    assert not any(isinstance(layer, torch.nn.Conv2d) and layer.kernel_size == (3, 3) for layer in tuned.modules())
    assert psnr(tuned(inputs).numpy(), network(inputs).numpy()) > least


def test_the_command_writes_one_picture_and_refuses_whole_forms(lfsr, capture):
    lfsr("upscale", capture[0], "-m", "still", "-o", "out")
    assert lfsr_cli.load("out/a.png").grid == (1, 1)
    assert "one picture" in only_error(lfsr("upscale", "--to", "views", capture[0], "-m", "still", "-o", "all", code=2))
    assert "gradient" in only_error(lfsr("attribute", capture[0], "-m", "still", "-s", "4", "-o", "a.png", code=2))


@pytest.mark.parametrize(
    ("camera", "options", "model"),
    [
        (F01, "-o a.jpg --to center", "still"),
        (ILLUM, "-o a.jpg --to center", "still"),
        (F01, "-o a.npy", "photo"),
        (F01, "-o a.jpg --to center --chroma guided", "photo"),
    ],
    ids=["F01", "Illum", "every view", "a choice of colour"],
)
def test_when_auto_takes_it(lfsr, camera, options, model):
    camera = camera.but(width=240, height=220)
    Path("a.lfp").write_bytes(camera.capture(camera.expose()))
    assert f"with {model}" in lfsr("upscale", "a.lfp", *options.split()).stderr


def test_beside_it_every_model_is_scored_on_the_central_view(lfsr, views):
    np.save("a.npy", views)
    both, plain = (json.loads(lfsr("evaluate", "a.npy", "--json", "-m", name).stdout) for name in ("still", "bicubic"))
    bicubic, still = both["results"]
    assert bicubic["psnr"] == plain["results"][0]["psnr_per_view"][2][2]
    assert np.shape(still["psnr_per_view"]) == (1, 1)
    assert "Only the central view" in lfsr("evaluate", "a.npy", "-m", "still", "-o", "report.html").stdout


def test_bench_counts_it(lfsr):
    (cost,) = lfsr_cli.bench(models="still", size=(16, 16), repeats=1, baseline=True)["results"]
    assert cost["parameters"] == 509_936
    assert cost["gmacs"] == pytest.approx(509_936 * 16**2 / 1e9, rel=0.02)
    assert cost["speedup"] > 0


def test_it_trains_from_nothing_and_the_result_upscales(lfsr, views, monkeypatch):
    monkeypatch.setattr("lfsr_cli.training.stock._SIZE", 8)
    monkeypatch.setattr("lfsr_cli.training.stock._SMALLEST_SHARE", 8)
    options = {"preset": "still", "channels": 16, "blocks": 1, "patch": 8, "batch": 2, "steps": 60, "reports": 1}
    history = lfsr_cli.train(out="run", **options)
    assert history[-1]["psnr"] > history[0]["psnr"]
    assert picture(views, 2, "run/last.safetensors").shape[:2] == (2 * views.shape[2], 2 * views.shape[3])


@pytest.mark.parametrize("model", ["still", "photo"])
def test_less_strength_keeps_grey_grain_and_nothing_else(model):
    random = np.random.default_rng(0)
    noisy = np.float32(0.4 + 0.03 * random.standard_normal((5, 5, 24, 24, 3)))
    full, half, none = (picture(noisy, 2, model, strength=strength) for strength in (1, 0.5, 0))
    assert full.std() < half.std() < none.std()
    np.testing.assert_allclose(half, (full + none) / 2, atol=1e-5)
    assert np.ptp(none - full, axis=2).max() < 1e-5
    assert abs((none - full).mean()) < 1e-3
