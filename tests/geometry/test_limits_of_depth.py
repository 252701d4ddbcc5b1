from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import only_error, photograph, scene

import lfsr_cli
from lfsr_cli.synthetic.scenes import Layer, render


@pytest.mark.parametrize(("disparity", "size"), [(18, (160, 200)), (-24, (128, 160)), (45, (200, 240))])
def test_a_disparity_beyond_the_usual_search_is_found(disparity, size):
    views = render([Layer(photograph("astronaut"), disparity)], (3, 3), size)
    assert np.median(lfsr_cli.depth(views)) == pytest.approx(disparity, abs=0.3)


def test_views_with_too_little_in_common_are_refused_and_plain_ones_are_not(lfsr):
    np.save("far.npy", render([Layer(photograph("astronaut"), 90)], (3, 3), (96, 96)))
    assert "no depth to find" in only_error(lfsr("depth", "far.npy", "-o", "d.pfm", code=1))
    assert not Path("d.pfm").exists()
    plain = np.random.default_rng(0).normal(0.5, 0.02, (3, 3, 96, 96, 3))
    assert np.abs(np.median(lfsr_cli.depth(plain))) < 1


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("axis", ["rows", "columns"])
def test_one_reversed_axis_is_said_and_an_option_settles_it(lfsr, axis, swapped):
    views = scene(size=(72, 96))
    stored = views.swapaxes(0, 1) if swapped else views
    np.save("a.npy", np.flip(stored, ["rows", "columns"].index(axis)))

    def near_minus_far(*options):
        messages = lfsr("depth", "a.npy", "-o", "d.pfm", "--overwrite", *options).stderr
        disparity = cv2.imread("d.pfm", cv2.IMREAD_UNCHANGED)
        return disparity[36, 33] - disparity[10, 80], messages

    unsettled, messages = near_minus_far()
    assert (f"as with --reverse {axis}" in messages) == (unsettled > 0)
    assert "cannot tell which" in lfsr("refocus", "a.npy", "-o", "r.png").stderr
    settled, messages = near_minus_far("--reverse", axis)
    assert settled == pytest.approx(1.3, abs=0.1)
    assert "warning" not in messages
