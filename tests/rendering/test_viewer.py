import base64
import io
import shlex
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import as_bytes, photograph, psnr, reduced, scene, sharpness, shift_between
from PIL import Image
from playwright.sync_api import sync_playwright

import lfsr_cli
from lfsr_cli.synthetic.scenes import Layer, render

NAME = "<img src=x onerror=alert(1)> &amp; 光's.npy"
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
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
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    np.save(folder / NAME, reduced(scene(size=(72, 96))))
    lfsr_cli.view(folder / NAME, out=folder / "page.html", views=5)
    bar = np.zeros((72, 96), np.float32)
    bar[:, 46:50] = 1
    views = render(
        [Layer(photograph("coffee"), -1), Layer(photograph("chelsea") * 0.4, 2, opacity=bar)], (5, 5), (72, 96)
    )
    lfsr_cli.save(views, folder / "bar.npy")
    lfsr_cli.view(folder / "bar.npy", out=folder / "bar.html", as_is=True)
    return folder


@pytest.fixture
def open_page(browser, folder):
    pages, problems = [], []

    def opened(name="page.html", size=(640, 600), **options):
        page = browser.new_page(has_touch=True, viewport=dict(zip(("width", "height"), size, strict=True)), **options)
        page.on("pageerror", problems.append)
        page.on("request", lambda sent: sent.url.startswith(("data:", "file:", "blob:")) or problems.append(sent.url))
        page.goto((folder / name).as_uri())
        pages.append(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert not problems


@pytest.fixture
def page(open_page):
    page = open_page()
    picture(page)
    return page


def decoded(url):
    """Cuts the picture out of what the canvas shows."""
    image = Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))
    return cv2.resize(np.array(image.crop(image.getbbox()))[..., :3], (96, 72), interpolation=cv2.INTER_AREA)


def picture(page, wait=True):
    if wait:
        page.wait_for_selector("canvas[aria-busy=false]")
    return decoded(page.evaluate("canvas.toDataURL()")).astype(np.float32)


def on_screen(page, x, y):
    scale, left, top = page.evaluate("Object.values(placement())")
    return left + scale * x, top + scale * y


def drag(page, start, end, button="left", release=True):
    page.mouse.move(*start)
    page.mouse.down(button=button)
    page.mouse.move(*end, steps=3)
    if release:
        page.mouse.up(button=button)


def touch(page, *steps):
    session = page.context.new_cdp_session(page)
    for kind, points in steps:
        fingers = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(points)]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})


def close_aperture(page):
    page.locator("#aperture").fill("0")
    page.locator("#aperture").blur()
    return picture(page)


def test_it_opens_on_what_refocus_makes_with_its_name_as_text(page, folder):
    assert psnr(picture(page) / 255, lfsr_cli.refocus(folder / NAME, scale=2).data[0, 0]) > 32
    assert page.title() == page.inner_text("h1") == NAME
    assert str(folder) not in page.content()
    assert np.abs(close_aperture(page) - 255 * scene(size=(72, 96))[2, 2]).mean() < 5


@pytest.mark.parametrize("means", ["mouse", "touch", "keyboard"])
def test_looking_around_moves_near_things_against_far_ones_until_it_is_recentred(page, means):
    before, start, end = close_aperture(page), on_screen(page, 30, 30), on_screen(page, 90, 30)
    if means == "mouse":
        drag(page, start, end)
    elif means == "touch":
        touch(page, ("Start", [start]), ("Move", [(start[0] + 50, start[1])]), ("Move", [end]), ("End", []))
    else:
        for _ in range(10):
            page.keyboard.press("ArrowLeft")
    after = picture(page)
    parallax = shift_between(before[NEAR], after[NEAR])[0] - shift_between(before[FAR], after[FAR])[0]
    assert parallax == pytest.approx(2.6, abs=0.7)
    if means == "keyboard":
        page.locator("#focus").press("Home")
    else:
        (page.click if means == "mouse" else page.tap)("#recentre")
    page.wait_for_function("!state.eye.right", timeout=5000)
    assert np.array_equal(picture(page), before)
    assert float(page.input_value("#focus")) == pytest.approx(page.evaluate("data.focus"))


def test_a_click_a_tap_or_a_key_focuses_and_the_blur_stays_during_a_drag(page):
    page.touchscreen.tap(*on_screen(page, 80, 20))
    far = picture(page)
    page.mouse.click(*on_screen(page, 33, 36))
    near = picture(page)
    assert sharpness(near)[NEAR].mean() > 1.3 * sharpness(far)[NEAR].mean()
    assert sharpness(far)[FAR].mean() > 1.3 * sharpness(near)[FAR].mean()
    drag(page, on_screen(page, 30, 30), on_screen(page, 34, 30), release=False)
    page.evaluate("nextFrame()")
    assert sharpness(far)[FAR].mean() > 1.3 * sharpness(picture(page, wait=False))[FAR].mean()
    page.mouse.up()
    for _ in range(32):
        page.keyboard.press("-")
    assert sharpness(picture(page))[FAR].mean() > 1.2 * sharpness(near)[FAR].mean()


def test_the_right_button_neither_focuses_nor_drags(page):
    before = page.evaluate("state")
    page.mouse.click(*on_screen(page, 80, 20), button="right")
    drag(page, on_screen(page, 30, 30), on_screen(page, 60, 30), button="right")
    page.mouse.move(*on_screen(page, 90, 60))
    assert page.evaluate("state") == before


def test_off_centre_a_click_finds_a_thin_thing_where_it_is_seen(open_page):
    page = open_page("bar.html")
    assert not page.locator("#compare").count() and page.locator("#line").is_hidden()
    picture(page)
    page.mouse.click(*on_screen(page, 20, 30))
    page.evaluate("lookFrom(2, 0)")
    close_aperture(page)
    page.mouse.click(*on_screen(page, 42, 30))  # The bar has moved six pixels to the left.
    assert page.evaluate("state.focus") == pytest.approx(2, abs=0.15)
    assert page.evaluate("state.aperture") == 1


@pytest.mark.parametrize("means", ["wheel", "pinch", "button", "key", "browser"])
def test_zooming_enlarges_and_leaves_the_viewpoint_alone(page, means):
    before, (x, y) = page.evaluate("placement().scale"), on_screen(page, 48, 36)
    if means == "wheel":
        page.mouse.move(x, y)
        page.mouse.wheel(0, -150)
    elif means == "pinch":
        fingers = [[(x - gap, y), (x + gap, y)] for gap in (30, 45, 60)]
        touch(page, ("Start", fingers[0]), ("Move", fingers[1]), ("Move", fingers[2]), ("End", []))
    elif means == "browser":
        metrics = {"width": 426, "height": 400, "deviceScaleFactor": 1.5, "mobile": False}
        page.context.new_cdp_session(page).send("Emulation.setDeviceMetricsOverride", metrics)
    else:
        page.click("#zoom-in") if means == "button" else page.keyboard.press("PageUp")
    page.wait_for_function(f"placement().scale * devicePixelRatio > {1.25 * before}", timeout=5000)
    if means == "button":
        left = page.evaluate("placement().left")
        drag(page, (x, y), (x + 40, y))
        assert page.evaluate("placement().left") == pytest.approx(left + 40, abs=1)
    assert page.evaluate("[state.eye, state.focus === data.focus]") == [{"right": 0, "down": 0}, True]


def test_the_wipe_is_dragged_and_labels_only_what_shows(page):
    after = close_aperture(page)
    page.click("#compare")
    wiped = picture(page)
    assert np.array_equal(wiped[:, 49:], after[:, 49:])
    assert sharpness(wiped[:, :47]).mean() < 0.93 * sharpness(after[:, :47]).mean()
    drag(page, on_screen(page, 48, 36), on_screen(page, 0, 36))
    assert np.array_equal(picture(page), after)
    assert page.locator("#before-label").is_hidden() and page.locator("#after-label").is_visible()
    page.locator("#line").press("ArrowRight")
    assert page.evaluate("[state.wipe, state.eye.right]") == [pytest.approx(0.05, abs=0.01), 0]


def test_the_picture_is_saved_and_its_command_makes_it_again(page, folder, lfsr):
    page.mouse.click(*on_screen(page, 80, 20))
    page.locator("#aperture").fill("2")
    page.evaluate("lookFrom(-1.5, 1)")
    with page.expect_download() as download:
        page.click("#save")
    saved = np.array(Image.open(download.value.path()), np.float32)
    assert saved.shape == (72, 96, 3) and np.abs(saved - picture(page)).mean() < 4
    page.click("#show-command")
    shutil.copy(folder / NAME, NAME)
    arguments = shlex.split(page.inner_text("#command"))[1:]
    assert "--views=5" in arguments
    lfsr(*arguments)
    made = np.array(Image.open(arguments[-1]), np.float32)
    assert psnr(reduced(made) / 255, saved / 255) > 30


def test_it_fits_a_phone_both_ways_and_shows_without_scripts(open_page):
    widths = []
    for size in ((390, 750), (750, 340)):
        page = open_page(size=size, is_mobile=True)
        picture(page)
        widths.append(page.evaluate("placement().scale"))
        for control in page.locator("aside input, aside button").all():
            box = control.bounding_box()
            assert box["height"] >= 44 and box["y"] + box["height"] <= size[1] and box["x"] + box["width"] <= size[0]
    assert widths[1] > widths[0]
    plain = open_page(java_script_enabled=False)
    assert plain.locator("#front").is_visible() and plain.locator("#focus").is_hidden()


def test_a_folder_of_pages_gets_an_index_unless_that_name_is_taken(lfsr, open_page):
    names = ["index", "b #1%", NAME[:-4]]
    for name in names:
        np.save(f"{name}.npy", as_bytes(scene((3, 3))))
    lfsr("view", "index.npy", "b #1%.npy", "--as-is", "-o", "pages")
    lfsr("view", NAME, "--as-is", "-o", "pages")
    page = open_page(Path("pages/index.html").absolute())
    assert sorted(page.locator("a").all_inner_texts()) == sorted(["index_page", *names[1:]])
    assert page.evaluate("Array.from(document.images, (image) => image.naturalWidth)") == [64] * 3
    page.get_by_text("b #1%").click()
    page.wait_for_selector("canvas[aria-busy=false]")
    Path("pages/index.html").write_text("mine")
    assert "no index was written" in lfsr("view", NAME, "--as-is", "-o", "pages", "--overwrite").stderr
    assert Path("pages/index.html").read_text() == "mine"


REPORT = """<script>
onerror = (message) => dump(`RESULT ${message}\\n`);
setTimeout(() => dump("RESULT nothing was drawn\\n"), 40000);
setInterval(() => canvas.ariaBusy === "false" && dump(`RESULT ${canvas.toDataURL()}\\n`), 100);
</script>"""


@pytest.mark.skipif(not FIREFOX, reason="needs Firefox")
def test_firefox_loads_and_draws_it(folder, tmp_path):
    (tmp_path / "user.js").write_text('user_pref("browser.dom.window.dump.enabled", true);')
    (tmp_path / "page.html").write_bytes((folder / "page.html").read_bytes() + REPORT.encode())
    command = [FIREFOX, "--headless", "--offline", "--no-remote", "--profile", tmp_path, tmp_path / "page.html"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        result = next(line for line in process.stdout if line.startswith("RESULT"))
        process.terminate()
    assert result.startswith("RESULT data:")
    assert psnr(decoded(result) / np.float32(255), lfsr_cli.refocus(folder / NAME, scale=2).data[0, 0]) > 32
