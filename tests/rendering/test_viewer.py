import shutil

import numpy as np
import pytest
from helpers import reduced, scene, sharpness, shift_between
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

from lfsr_cli.cli.app import build_app

NAME = "<img src=x onerror=alert(1)> &amp; 光.npy"
NEAR, FAR = np.s_[25:47, 22:44], np.s_[:, 65:]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-background-networking"]
        )


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    np.save(folder / NAME, reduced(scene(size=(72, 96))))
    assert CliRunner().invoke(build_app(), ["view", str(folder / NAME), "-o", str(folder / "page.html")]).exit_code == 0
    return (folder / "page.html").as_uri()


@pytest.fixture
def page(browser, url):
    page, problems = browser.new_page(has_touch=True), []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith(("data:", url)) or problems.append(request.url))
    page.goto(url)
    yield page
    page.close()
    assert not problems


def picture(page):
    page.wait_for_selector("canvas[aria-busy=false]")
    pixels = page.evaluate("Array.from($('picture').getContext('2d').getImageData(0, 0, 96, 72).data)")
    return np.reshape(pixels, (72, 96, 4))[..., :3]


def on_screen(page, x, y):
    box = page.locator("canvas").bounding_box()
    return box["x"] + box["width"] * x / 96, box["y"] + box["height"] * y / 72


def test_it_opens_on_the_central_view_with_its_name_as_text(page):
    assert np.abs(picture(page) - 255 * scene(size=(72, 96))[2, 2]).mean() < 4
    assert page.title() == page.inner_text("h1") == NAME


@pytest.mark.parametrize("means", ["mouse", "touch", "keyboard"])
def test_looking_around_moves_near_things_against_far_ones(page, means):
    before, (x, y), (end, _) = picture(page), on_screen(page, 30, 30), on_screen(page, 90, 30)
    if means == "mouse":
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(end, y, steps=3)
        page.mouse.up()
    elif means == "touch":
        session = page.context.new_cdp_session(page)
        for kind, points in (("touchStart", [x]), ("touchMove", [x + 50]), ("touchMove", [end]), ("touchEnd", [])):
            session.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": at, "y": y} for at in points]}
            )
    else:
        for _ in range(10):
            page.keyboard.press("ArrowLeft")
    after = picture(page)
    assert shift_between(before[NEAR], after[NEAR])[0] - shift_between(before[FAR], after[FAR])[0] == pytest.approx(
        2.6, abs=0.7
    )
    page.keyboard.press("Home")
    assert np.array_equal(picture(page), before)


def test_a_click_or_a_tap_focuses_and_the_aperture_closes(page):
    pinhole = picture(page)
    page.mouse.click(*on_screen(page, 33, 36))
    near = picture(page)
    page.touchscreen.tap(*on_screen(page, 80, 20))
    far = picture(page)
    assert sharpness(near)[NEAR].mean() > 1.3 * sharpness(far)[NEAR].mean()
    assert sharpness(far)[FAR].mean() > 1.3 * sharpness(near)[FAR].mean()
    page.locator("#aperture").press("Home")
    assert np.array_equal(picture(page), pinhole)


def test_the_wipe_shows_the_input_on_its_left(page):
    after = picture(page)
    page.locator("#wipe").fill("50")
    wiped = picture(page)
    assert np.array_equal(wiped[:, 48:], after[:, 48:])
    assert sharpness(wiped[:, :48]).mean() < 0.9 * sharpness(after[:, :48]).mean()
