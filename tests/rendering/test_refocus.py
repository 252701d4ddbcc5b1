import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import only_error, photograph, psnr, reduced, scene, sharpness

import lfsr_cli
from lfsr_cli.imaging.colour import grey, srgb_to_linear
from lfsr_cli.rendering import layers
from lfsr_cli.rendering.lens import through_lens
from lfsr_cli.synthetic.camera import ILLUM
from lfsr_cli.synthetic.scenes import Layer, disc, render

SIZE = (72, 96)


def refocused(views, **options):
    return lfsr_cli.refocus(views, **options).data[0, 0]


def test_a_plane_is_sharpest_at_its_disparity():
    views = render([Layer(photograph("coffee"), -1.5)], (5, 5), SIZE)
    planes = [-2, -1.5, -1]
    pictures = [refocused(views, disparity=focus)[8:-8, 8:-8] for focus in planes]
    assert np.argmax([sharpness(picture).mean() for picture in pictures]) == 1
    assert psnr(pictures[1], views[2, 2, 8:-8, 8:-8]) > 38


def test_the_blur_is_that_of_a_real_aperture():
    dense = 0.9 * scene((11, 11), SIZE)
    inside = np.hypot(*np.ogrid[-5:6, -5:6]) <= 5
    for focus in (0.6, -0.7):
        views = [
            cv2.warpAffine(
                dense[u, v],
                np.array([[1, 0, focus * (v - 5)], [0, 1, focus * (u - 5)]]),
                SIZE[::-1],
                flags=cv2.INTER_LANCZOS4,
            )
            for u, v in np.argwhere(inside)
        ]
        truth = np.sqrt(np.square(views).mean(0))[8:-8, 8:-8]
        picture = refocused(dense[3:8, 3:8], disparity=focus, aperture=2)[8:-8, 8:-8]
        assert psnr(picture, truth) > max(31, psnr(dense[5, 5, 8:-8, 8:-8], truth) + 7)


def test_a_clipped_light_becomes_one_bright_even_disc():
    def light(level):
        texture = np.maximum(
            0.2 * photograph("coffee")[:120, :120], level * disc((120, 120), (59.5, 59.5), 2.5)[..., None]
        )
        return srgb_to_linear(
            grey(refocused(render([Layer(texture, 1.0)], (5, 5), (96, 96)), disparity=-1, aperture=3))
        )

    bright, distance = light(1), np.hypot(*np.ogrid[-47.5:48, -47.5:48])
    middle = bright[distance < 10]
    assert middle.std() < 0.08 * middle.mean()
    assert middle.mean() > 8 * bright[(distance > 21) & (distance < 26)].mean()
    assert middle.mean() > 3.5 * light(0.9)[distance < 10].mean()


def test_a_sharp_subject_neither_leaks_into_its_background_nor_takes_it_in():
    cover = disc((144, 192), (72, 90), 44)
    near, far = (
        np.float32(tint) * (0.5 + 0.4 * grey(photograph(name)))[..., None]
        for tint, name in (((1, 0.3, 0), "chelsea"), ((0, 0.3, 1), "coffee"))
    )
    views = reduced(render([Layer(far, -1.6), Layer(near, 1.2, opacity=cover)], (5, 5), (144, 192)))
    picture = refocused(views, at=(45, 36), aperture=4, scale=2, model="bicubic")
    distance = np.hypot(*np.ogrid[-72:72, -90:102])
    assert picture[..., 0][distance > 48].max() < 0.15
    assert picture[..., 2][distance < 40].max() < 0.15


@pytest.mark.parametrize("radius", [3.8, 12.5])
def test_nothing_shows_through_a_surface_that_lies_between_two_resolutions(radius):
    dark, bright = (
        layers.Layer(np.full((60, 80, 1), level, np.float32), np.full((60, 80), disparity, np.float32))
        for level, disparity in ((0.1, -1), (0.9, -2))
    )
    dark.disparity[:, 70:] = 0
    assert through_lens(layers.Layers(dark, bright, 1), 0, radius)[:, :45].max() < 0.11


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
    assert psnr(refocused(noisy, all_in_focus=True), clean[2, 2]) > psnr(noisy[2, 2], clean[2, 2]) + 3


def test_another_viewpoint_matches_the_true_view():
    dense = scene((9, 9), SIZE)
    picture = refocused(dense[::2, ::2], disparity=0, aperture=0, viewpoint=(-1.5, 0.5))
    inside = np.s_[4:-4, 4:-4]
    assert psnr(picture[inside], dense[5, 1][inside]) > psnr(dense[4, 4][inside], dense[5, 1][inside]) + 10


def test_an_enlarged_picture_counts_the_inputs_pixels_and_keeps_its_blur():
    views = 0.8 * scene(size=SIZE)
    small, large = (
        refocused(views, at=(33, 36), aperture=2, **more) for more in ({}, {"scale": 4, "model": "bicubic"})
    )
    assert large.shape == (288, 384, 3)
    assert psnr(reduced(large, 4)[:, 65:], small[:, 65:]) > 35


def test_a_capture_takes_f_numbers(lfsr):
    camera = ILLUM.but(width=600, height=480)
    Path("a.lfr").write_bytes(camera.capture(camera.expose(srgb_to_linear(photograph("chelsea")), disparity=0.5)))
    capture = lfsr_cli.load("a.lfr")
    wide, same = (refocused(capture, disparity=0, aperture=aperture) for aperture in ("F1.0", 14.29 / 4.5))
    np.testing.assert_allclose(wide, same, atol=3)
    assert sharpness(wide).mean() < 0.7 * sharpness(refocused(capture, disparity=0, aperture="f/4")).mean()
    np.save("a.npy", scene())
    assert "no Lytro capture" in only_error(lfsr("refocus", "a.npy", "--aperture", "f/2", "-o", "r.png", code=1))
    for wrong in ("f/0", "9", "wide"):
        assert "f-number" in only_error(lfsr("refocus", "a.npy", "--aperture", wrong, "-o", "r.png", code=2))
    assert "add -s" in only_error(lfsr("refocus", "a.npy", "--strength", 0.5, "-o", "r.png", code=2))


@pytest.mark.parametrize("channels", [1, 2, 4])
@pytest.mark.parametrize("size", [(1, 1), (3, 40)])
def test_any_channels_and_size(channels, size):
    views = np.full((2, 3, *size, channels), 0.5, np.float32)
    picture = refocused(views, disparity=3, viewpoint=(1, 1), scale=2, model="bicubic")
    np.testing.assert_allclose(picture, np.full((2 * size[0], 2 * size[1], 3 if channels == 4 else 1), 0.5), atol=2e-3)
