import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import as_bytes, only_error, photograph, psnr, scene, sharpness, shift_between, write_picture
from PIL import Image

import lfsr_cli
from lfsr_cli import LightField
from lfsr_cli.geometry.viewpoints import Viewpoints
from lfsr_cli.imaging.colour import grey
from lfsr_cli.synthetic.scenes import Layer, disc, render

SIZE = (72, 96)
NEAR = disc(SIZE, (36, 33.6), 21.6) > 0.5
TRUTH = np.where(NEAR, 0.6, -0.7).astype(np.float32)


@pytest.mark.parametrize(
    "store",
    [lambda x: x, lambda x: x[::-1], lambda x: x * np.linspace(0.7, 1, 5)[:, None, None, None], lambda x: x[2:3]],
    ids=["plain", "reversed", "unequal", "one row"],
)
def test_depth_is_written_and_scored(lfsr, store):
    np.save("a.npy", store(scene(size=SIZE)))
    cv2.imwrite("truth.pfm", TRUTH)
    (facts,) = json.loads(
        lfsr("depth", "a.npy", "-o", "d.pfm", "--truth", "truth.pfm", "--border", 4, "--json").stdout
    )["results"]
    error = (cv2.imread("d.pfm", cv2.IMREAD_UNCHANGED) - TRUTH)[4:-4, 4:-4]
    assert facts["mse_x100"] == pytest.approx(100 * np.square(error).mean())
    assert facts["mse_x100"] < 4
    assert facts["bad_pixels_percent"] < 8
    red, _, blue = np.array(Image.open("d.png"), int)[36, 33]
    assert red > blue + 100


def test_depth_of_cotton(lfsr, shared):
    scene, truth = (
        shared / "data/train/scenes/r_HCInew_cotton.webp",
        shared / "data/train/r_HCInew_cotton.disparity.pfm",
    )
    (facts,) = json.loads(lfsr("depth", scene, "--truth", truth, "-o", "out", "--json").stdout)["results"]
    assert facts["mse_x100"] <= 1.5
    assert facts["bad_pixels_percent"] <= 5


def test_a_slanted_plane_of_large_disparity_and_a_reduced_search():
    views = render([Layer(photograph("chelsea"), 5.0, slope=(0.01, 0))], (3, 3), (120, 160))
    truth = 5 + 0.01 * (np.arange(120)[:, None] - 59.5)
    for pixels in (10**6, 5000):
        assert np.median(np.abs(Viewpoints(LightField.from_array(views), pixels).disparity - truth)) < 0.06


def test_refusals(lfsr):
    np.save("a.npy", scene())
    write_picture("single.png", as_bytes(scene((1, 1))[0, 0]))
    cv2.imwrite("truth.pfm", TRUTH)
    assert "96x72 pixels, but the views are 64x48" in only_error(
        lfsr("depth", "a.npy", "-o", "d.png", "--truth", "truth.pfm", code=1)
    )
    assert "lies outside" in only_error(lfsr("refocus", "a.npy", "-o", "r.png", "--at", "64,0", code=1))
    assert "only one" in only_error(lfsr("refocus", "a.npy", "-o", "r.png", "--at", "1,1", "--all-in-focus", code=2))
    assert "replace an input" in only_error(lfsr("depth", "single.png", "-o", "single.pfm", "--overwrite", code=2))
    for command in ("depth", "refocus", "view"):
        assert "single.png: is a single image" in only_error(lfsr(command, "single.png", "-o", "out", code=1))


@pytest.mark.parametrize("disparity", [-1.5, 0.5])
def test_a_plane_is_sharpest_at_its_disparity(disparity):
    views = Viewpoints(LightField.from_array(render([Layer(photograph("coffee"), disparity)], (5, 5), SIZE)))
    planes = np.arange(-2, 2.1, 0.25)
    assert planes[np.argmax([sharpness(views.refocused(focus))[8:-8, 8:-8].mean() for focus in planes])] == disparity
    assert psnr(views.refocused(disparity)[8:-8, 8:-8], views.view((0, 0))[8:-8, 8:-8]) > 38


def test_an_unfocused_light_is_one_smooth_disc_and_not_a_grid_of_copies():
    texture = 0.2 * photograph("coffee")[:120, :120] + disc((120, 120), (59.5, 59.5), 1.5)[..., None]
    views = Viewpoints(LightField.from_array(render([Layer(texture, 1.0)], (5, 5), (96, 96))))
    line = grey(views.refocused(-5))[48, 40:57]
    assert np.abs(np.diff(line, 2)).max() < 0.004


def test_focus_point_aperture_and_stack(lfsr):
    np.save("a.npy", (scene(size=SIZE) * 65535).astype(np.uint16))

    def picture(*arguments):
        lfsr("refocus", "a.npy", "-o", "r.png", "--overwrite", *arguments)
        return lfsr_cli.load("r.png").data[0, 0]

    near, far, narrow = (
        picture("--at", "33,36"),
        picture("--disparity", -0.7),
        picture("--at", "33,36", "--aperture", 0.4),
    )
    assert sharpness(near)[25:47, 22:44].mean() > 1.3 * sharpness(far)[25:47, 22:44].mean()
    assert sharpness(near)[:, 65:].mean() < sharpness(narrow)[:, 65:].mean() < sharpness(far)[:, 65:].mean()
    np.testing.assert_allclose(picture("--aperture", 0), np.load("a.npy")[2, 2], atol=1)
    (facts,) = json.loads(lfsr("refocus", "a.npy", "-o", "out", "--stack", 3, "-f", "jpeg", "--json").stdout)["results"]
    assert facts["focus"] == pytest.approx([0.6, -0.05, -0.7], abs=0.08)
    assert sorted(path.name for path in Path("out/a_stack").iterdir()) == [f"focus_0{i}.jpg" for i in (1, 2, 3)]


def test_all_in_focus_is_sharp_and_less_noisy():
    clean = scene(size=SIZE)
    noisy = clean + np.random.default_rng(0).normal(0, 0.02, clean.shape).astype(np.float32)
    assert (
        psnr(Viewpoints(LightField.from_array(noisy)).all_in_focus(), clean[2, 2]) > psnr(noisy[2, 2], clean[2, 2]) + 3
    )


def test_a_view_between_the_cameras_matches_the_true_one():
    dense = scene((9, 9), SIZE)
    views = Viewpoints(LightField.from_array(dense[::2, ::2]))
    assert (
        psnr(views.between(np.array([0.5, -1.5]), 0), dense[5, 1])
        > psnr(dense[4:7:2, :3:2].mean((0, 1)), dense[5, 1]) + 4
    )


@pytest.mark.parametrize("arguments", ["-o a.gif", "-o a.webp --to animation", "-o out --to animation -f gif"])
def test_animations_loop_and_move(lfsr, arguments):
    np.save("a.npy", scene(size=SIZE))
    lfsr("convert", "a.npy", *arguments.split())
    with Image.open(next(path for path in Path().rglob("a.*") if path.suffix != ".npy")) as animation:
        assert (animation.n_frames, animation.info["loop"]) == (32, 0)
        right = np.array(animation.convert("RGB"))
        animation.seek(16)
        assert shift_between(right[22:50, 18:50], np.array(animation.convert("RGB"))[22:50, 18:50])[0] > 3


def test_a_quilt_runs_from_bottom_left_to_top_right(lfsr):
    np.save("a.npy", scene(size=SIZE))
    lfsr("upscale", "a.npy", "-o", "out", "--to", "quilt", "-m", "bicubic")
    quilt = np.array(Image.open("out/a_qs8x6a1.333.png"))
    assert quilt.shape == (6 * 144, 8 * 192, 3)
    leftmost, rightmost = quilt[-144:, :192], quilt[:144, -192:]
    assert cv2.minMaxLoc(cv2.matchTemplate(rightmost, leftmost[55:90, 55:90], cv2.TM_SQDIFF))[2] in ((44, 55), (45, 55))
    assert "done already" in lfsr("upscale", "a.npy", "-o", "out", "--to", "quilt", "-m", "bicubic").stderr
