import importlib.util
from pathlib import Path

import cv2
import imageio.v2 as imageio
import numpy as np
import pytest
from helpers import only_error, photograph, scene, sharpness, shift_between
from PIL import Image

import lfsr_cli
from lfsr_cli.rendering.motion import frames_of_loop
from lfsr_cli.rendering.options import MotionOptions
from lfsr_cli.rendering.scene import Scene
from lfsr_cli.synthetic.scenes import Layer, render

SIZE = (72, 96)
NEAR, FAR = np.s_[22:50, 18:50], np.s_[:, 65:]


def video(path):
    with imageio.get_reader(path, "FFMPEG") as reader:
        return np.stack(list(reader.iter_data())), reader.get_meta_data()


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


def test_a_video_is_one_that_phones_play(lfsr):
    views = scene(size=(71, 95))
    np.save("a.npy", views)
    lfsr("convert", "a.npy", "--to", "video", "--seconds", 1, "--motion", "sway", "--at", "80,30", "-o", "out")
    frames, facts = video("out/a.mp4")
    assert (frames.shape, facts["codec"], facts["fps"]) == ((30, 72, 96, 3), "h264", 30)
    assert facts["pix_fmt"].startswith("yuv420p") and "bt709" in facts["pix_fmt"]
    np.testing.assert_allclose(
        frames[7].mean((0, 1)),
        255
        * views[2, 2].mean(
            (
                0,
                1,
            )
        ),
        atol=4,
    )
    assert shift_between(frames[0][NEAR], frames[15][NEAR]) == pytest.approx((5.2, 0), abs=0.7)
    assert shift_between(frames[0][FAR], frames[15][FAR]) == pytest.approx((0, 0), abs=0.3)
    assert np.abs(shift_between(frames[7][NEAR], frames[22][NEAR])[1]) < 0.3


def test_a_focus_pull_goes_from_one_point_to_another_and_back(lfsr):
    np.save("a.npy", scene(size=SIZE))
    lfsr("upscale", "a.npy", "-m", "bicubic", "--at", "33,36", "--until", "80,30", "--seconds", 1, "-o", "a.mp4")
    frames = video("a.mp4")[0]
    assert frames.shape == (30, 144, 192, 3)
    near, far = (np.array([sharpness(frame[::2, ::2])[part].mean() for frame in frames]) for part in (NEAR, FAR))
    assert min(near[0], near[-1]) > 1.2 * near[7] > 1.3 * near[15]
    assert far[15] > 1.5 * max(far[0], far[-1])


def test_the_grain_does_not_flicker():
    views = render([Layer(photograph("coffee"), 0.0)], (5, 5), SIZE)
    views += np.random.default_rng(0).normal(0, 0.03, views.shape).astype(np.float32)
    frames = np.stack(
        list(frames_of_loop(Scene(lfsr_cli.LightField.from_array(views), MotionOptions()), MotionOptions(), 12, 999))
    )
    assert frames.std(0).mean() < 1


def test_stereo_and_anaglyph_put_near_things_in_front_of_the_screen(lfsr):
    np.save("a.npy", scene(size=SIZE).mean(4, keepdims=True).repeat(3, 4))
    for form in ("stereo", "anaglyph"):
        lfsr("upscale", "a.npy", "-m", "bicubic", "--to", form, "--at", "80,30", "-o", f"{form}.jpg")
    pair, anaglyph = (np.array(Image.open(f"{form}.jpg")) for form in ("stereo", "anaglyph"))
    assert (pair.shape, anaglyph.shape) == ((144, 384, 3), (144, 192, 3))
    for left, right in (np.hsplit(pair[::2, ::2], 2), (anaglyph[::2, ::2, [channel]] for channel in (0, 1))):
        assert shift_between(left[NEAR], right[NEAR]) == pytest.approx((-5.2, 0), abs=0.7)
        assert shift_between(left[FAR], right[FAR]) == pytest.approx((0, 0), abs=0.3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o a.npy --seconds 2", "--seconds applies only"),
        ("-o a.png --to stereo --motion sway", "--motion applies only"),
        ("-o out --at 1,1", "--at applies only"),
        ("-o a.gif --seconds 20", "at most 8 seconds"),
        ("-o a.mp4 --until 1,1 --motion sway", "--until is for"),
        ("-o out --to center -f mp4", "nothing else is MP4"),
    ],
)
def test_options_that_would_do_nothing_are_refused(lfsr, arguments, cause):
    np.save("in.npy", scene())
    assert cause in only_error(lfsr("convert", "in.npy", *arguments.split(), code=2))


def test_a_missing_encoder_is_said_before_any_work(lfsr, monkeypatch):
    np.save("a.npy", scene())
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: None if "ffmpeg" in name else find(name, *rest)
    )
    assert "pip install imageio-ffmpeg" in only_error(lfsr("convert", "a.npy", "-o", "a.mp4", code=2))
