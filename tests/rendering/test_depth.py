import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import as_bytes, only_error, photograph, reduced, scene, sharpness, write_picture
from PIL import Image

import lfsr_cli
from lfsr_cli import LightField
from lfsr_cli.geometry.viewpoints import Viewpoints
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.rendering.layers import fitted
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


@pytest.mark.parametrize(("name", "most_error", "most_bad"), [("cotton", 0.5, 2.5), ("antinous", 5, 11)])
def test_depth_of_hci_scenes(lfsr, shared, name, most_error, most_bad):
    scene, truth = (
        shared / f"data/train/{file}" for file in (f"scenes/r_HCInew_{name}.webp", f"r_HCInew_{name}.disparity.pfm")
    )
    (facts,) = json.loads(lfsr("depth", scene, "--truth", truth, "-o", "out", "--json").stdout)["results"]
    assert facts["mse_x100"] <= most_error
    assert facts["bad_pixels_percent"] <= most_bad


def test_a_real_noisy_wall_is_one_surface(shared):
    wall = lfsr_cli.depth(shared / "data/captures/noisy_table")[70:130, 200:300]
    assert (np.abs(wall - np.median(wall)) > 0.15).mean() <= 0.03


def test_a_plain_noisy_area_is_filled_from_its_edges():
    texture = photograph("coffee")[:130, :150].copy()
    texture[35:95, 40:110] = 0.4
    views = render([Layer(texture, -0.8)], (5, 5), (110, 130))
    views += np.random.default_rng(0).normal(0, 0.02, views.shape).astype(np.float32)
    assert np.abs(lfsr_cli.depth(views)[30:80, 35:95] + 0.8).max() < 0.15


def test_a_sheen_that_moves_with_the_viewpoint_is_not_taken_for_depth():
    ramp = np.linspace(0.3, 0.5, 96, dtype=np.float32)[:, None]
    grain = np.random.default_rng(0).normal(0.02, 0.004, (90, 110, 1)).astype(np.float32)
    views = render([Layer(blur(grain, 0.6), 1.0)], (5, 5), SIZE)
    views += ramp * (1 + 0.005 * np.arange(-2, 3, dtype=np.float32)[:, None, None, None] * np.sin(30 * ramp))
    assert (np.abs(lfsr_cli.depth(views) - 1) > 0.15).mean() < 0.05


def test_an_enlarged_map_has_the_pictures_edges():
    large = scene(size=(144, 192))
    truth = disc((144, 192), (72, 67.2), 43.2) > 0.5
    small = lfsr_cli.depth(reduced(large, 4))
    wrong = (fitted(small, large[2, 2]) > 0) != truth
    assert wrong.sum() < 0.7 * ((small.repeat(4, 0).repeat(4, 1) > 0) != truth).sum()
    assert lfsr_cli.depth(reduced(large, 4), scale=4, model="bicubic").shape == (144, 192)


def test_a_grey_map_goes_to_an_editor_and_comes_back(lfsr):
    np.save("a.npy", scene(size=SIZE))
    lfsr("depth", "a.npy", "--grey", "-s", 2, "-m", "bicubic", "-o", "d.png")
    shades = cv2.imread("d.png", cv2.IMREAD_UNCHANGED)
    assert (shades.shape, shades.dtype, Path("d.pfm").exists()) == ((144, 192), np.uint16, False)
    assert shades[72, 66] > 60_000 > 6_000 > shades[20, 170]

    def focus(depth, *options, code=0):
        result = lfsr("refocus", "a.npy", "--at", "85,10", "--depth", depth, "-o", "out", "--json", *options, code=code)
        return only_error(result) if code else json.loads(result.stdout)["results"][0]["focus"]

    assert focus("d.png") == pytest.approx(-0.7, abs=0.05)
    shades[:40, 150:] = shades[72, 66]
    write_picture("d.png", cv2.resize((shades >> 8).astype(np.uint8), (288, 216))[..., None].repeat(3, 2))
    assert "another depth map" in focus("d.png", code=1)
    assert focus("d.png", "--update") == pytest.approx(0.6, abs=0.05)
    picture = lfsr_cli.load("out/a_refocused.png").data[0, 0]
    assert (
        sharpness(picture)[:18, 77:].mean()
        > 1.25 * sharpness(lfsr_cli.refocus("a.npy", disparity=0.6).data[0, 0] * 65535)[:18, 77:].mean()
    )

    lfsr("depth", "a.npy", "-o", "pair.pfm")
    assert focus("pair.pfm", "--update") == pytest.approx(-0.7, abs=0.05)
    assert "is in colour" in focus("pair.png", "--update", code=1)
    write_picture("square.png", np.zeros((50, 50, 1), np.uint8))
    assert "not the shape of the views" in focus("square.png", "--update", code=1)
    assert "No such file" in focus("none.png", "--update", code=1)
    assert "replace an input" in only_error(
        lfsr("refocus", "a.npy", "--depth", "d.png", "-o", "d.png", "--overwrite", code=2)
    )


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
