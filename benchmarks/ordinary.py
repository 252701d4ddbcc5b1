"""Makes ordinary pictures and folders of pictures that resemble light fields, from any photographs.

Each maker takes a function that draws a random photograph, (H, W, 3) uint8, and a random generator.
"""

import datetime
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

Draw = Callable[[], np.ndarray]
Random = np.random.Generator


def _resized(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(picture, (int(width), int(height)), interpolation=cv2.INTER_AREA)


def _noisy(picture: np.ndarray, sigma: float, random: Random) -> np.ndarray:
    return (picture + random.normal(0, sigma, picture.shape)).round().clip(0, 255).astype(np.uint8)


def _sheet(cells: list[np.ndarray], columns: int) -> np.ndarray:
    return np.vstack([np.hstack(cells[start : start + columns]) for start in range(0, len(cells), columns)])


def _shot(scene: np.ndarray, right: float = 0, down: float = 0, turn: float = 0, zoom: float = 1) -> np.ndarray:
    """A photograph of the middle of `scene`, from a camera that has moved a little."""
    height, width = scene.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), turn, zoom)
    matrix[:, 2] += (right - width / 8, down - height / 5)
    size = (width * 3 // 4, height * 3 // 5)
    return cv2.warpAffine(scene, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _with_subject(scene: np.ndarray, subject: np.ndarray, x: float, y: float, radius: float) -> np.ndarray:
    """`x`, `y` and `radius` are shares of the scene's width."""
    height, width = scene.shape[:2]
    rows, columns = np.indices((height, width))
    cover = (radius * width - np.hypot(columns - x * width, rows - y * height)).clip(0, 1)[..., None]
    shift = np.array([[1, 0, (x - 0.5) * width], [0, 1, (y - 0.5) * height]])
    moved = cv2.warpAffine(_resized(subject, width, height), shift, (width, height), borderMode=cv2.BORDER_REFLECT)
    return (cover * moved + (1 - cover) * scene).astype(np.uint8)


def unrelated(draw: Draw, count: int, random: Random) -> list[np.ndarray]:
    return [_shot(draw()) for _ in range(count)]


def burst(draw: Draw, count: int, random: Random) -> list[np.ndarray]:
    scene, shake = draw(), random.choice([0.3, 1, 4])
    moves = random.normal(0, shake, (count, 3)) * (1, 1, random.choice([0, 0.1]))
    return [_shot(scene, *move) for move in (moves.cumsum(0) if random.random() < 0.5 else moves)]


def burst_with_depth(draw: Draw, count: int, random: Random) -> list[np.ndarray]:
    """The hand that holds the camera wanders, so the subject moves against its background."""
    scene, subject = draw(), draw()
    path = random.normal(0, 1, (count, 2)).cumsum(0)
    return [_shot(_with_subject(scene, subject, 0.5 + x / 200, 0.5 + y / 200, 0.2), -x / 2, -y / 2) for x, y in path]


def focal_stack(draw: Draw, count: int, random: Random) -> list[np.ndarray]:
    scene, subject, breathing = draw(), draw(), random.choice([0, 0.04])

    def focused(share: float) -> np.ndarray:
        far, near = (
            cv2.GaussianBlur(*pair) for pair in ((scene, (0, 0), 4.1 - 4 * share), (subject, (0, 0), 0.1 + 4 * share))
        )
        return _shot(_with_subject(far, near, 0.5, 0.5, 0.2), zoom=1 + breathing * share)

    return [focused(share) for share in np.linspace(0, 1, count)]


def bracket(draw: Draw, count: int, random: Random) -> list[np.ndarray]:
    scene = _shot(draw())
    return [cv2.convertScaleAbs(scene, alpha=gain) for gain in np.geomspace(0.4, 2, count)]


def time_lapse(draw: Draw, count: int, random: Random) -> list[np.ndarray]:
    """Clouds drift sideways over still ground while the light changes."""
    ground, sky, speed = _shot(draw()), draw(), random.uniform(0.2, 2)
    horizon = int(len(ground) * random.uniform(0.2, 0.5))
    frames = [np.vstack([_shot(sky, speed * index)[:horizon], ground[horizon:]]) for index in range(count)]
    return [cv2.convertScaleAbs(frame, alpha=1 - 0.3 * index / count) for index, frame in enumerate(frames)]


def pan(draw: Draw, count: int, random: Random) -> list[np.ndarray]:
    scene, speed = draw(), random.uniform(0.2, 2.5) * np.array([(1, 0), (0, 1), (1, 0.4)][random.integers(3)])
    return [_shot(scene, *speed * (index - count / 2)) for index in range(count)]


def zooming(draw: Draw, count: int, random: Random) -> list[np.ndarray]:
    scene = draw()
    return [_shot(scene, zoom=zoom) for zoom in np.linspace(1, random.uniform(1.03, 1.5), count)]


def passer_by(draw: Draw, count: int, random: Random) -> list[np.ndarray]:
    scene, subject, radius, stride = draw(), draw(), random.uniform(0.08, 0.2), random.uniform(0.02, 0.25)
    return [_shot(_with_subject(scene, subject, 0.5 + x, 0.5, radius)) for x in np.linspace(-stride, stride, count)]


def copies(draw: Draw, count: int, random: Random) -> list[np.ndarray]:
    return [_shot(draw())] * count


SEQUENCES = (unrelated, burst, burst_with_depth, focal_stack, bracket, time_lapse, pan, zooming, passer_by, copies)


def photograph(draw: Draw, random: Random) -> np.ndarray:
    return _resized(draw(), *random.choice([180, 240, 252, 300, 336, 360, 384], 2))


def zoomed(draw: Draw, random: Random) -> np.ndarray:
    """Enlarged by repeating pixels, and then perhaps softened, sharpened or given grain."""
    factor = random.choice([2, 3, 4, 5, 6, 7, 8, 9, 12, 2.5])
    small = _resized(draw(), *random.integers(24, 90, 2))
    picture = cv2.resize(small, None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
    soft = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.5, 2))
    return [picture, soft, cv2.addWeighted(picture, 2, soft, -1, 0), _noisy(picture, 3, random)][random.integers(4)]


def interpolated(draw: Draw, random: Random) -> np.ndarray:
    factor, method = random.integers(2, 9), random.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4])
    return cv2.resize(_resized(draw(), 80, 60), None, fx=factor, fy=factor, interpolation=method)


def pixel_art(draw: Draw, random: Random) -> np.ndarray:
    small = Image.fromarray(_resized(draw(), *random.choice([16, 32, 48, 64], 2)))
    factor = random.integers(3, 17)
    picture = np.array(small.quantize(int(random.choice([4, 16]))).convert("RGB")).repeat(factor, 0).repeat(factor, 1)
    if random.random() < 0.4:  # A paint program draws a grid between the pixels.
        picture[::factor] = picture[:, ::factor] = 60
    return picture


def through_a_mesh(draw: Draw, random: Random) -> np.ndarray:
    """As a photograph of a screen or a halftone print: dark rims repeat as those of lenses do."""
    period = random.integers(5, 16)
    picture = cv2.resize(draw(), (40 * period, 32 * period), interpolation=cv2.INTER_CUBIC)
    rows, columns = np.sin(np.pi * (np.indices(picture.shape[:2]) + 0.5) / period)
    return (picture * np.abs(rows * columns)[..., None]).astype(np.uint8)


def contact_sheet(draw: Draw, random: Random) -> np.ndarray:
    rows, columns = random.integers(3, 7, 2)
    frames = SEQUENCES[random.integers(len(SEQUENCES))](draw, rows * columns, random)
    border = [(random.choice([0, 3]),) * 2] * 2 + [(0, 0)]
    return _sheet([np.pad(_resized(frame, 96, 72), border) for frame in frames], columns)


def wallpaper(draw: Draw, random: Random) -> np.ndarray:
    """Cropped so that the pattern nearly, but not quite, divides the picture."""
    tile, count = _resized(draw(), *random.integers(30, 70, 2)), random.integers(3, 8)
    picture = np.tile(tile, (count, count, 1))
    short = count * random.integers(0, 3, 2)
    return picture[: len(picture) - short[0], : picture.shape[1] - short[1]]


def grid_of_text(draw: Draw, random: Random) -> np.ndarray:
    """A screenshot of a spreadsheet or a calendar."""
    rows, columns = random.integers(3, 13, 2)
    height, width, ruled = random.integers(18, 45), random.integers(50, 100), random.random() < 0.7
    page = Image.new("RGB", (int(columns * width), int(rows * height)), "white")
    pen, largest = ImageDraw.Draw(page), 10.0 ** random.integers(0, 4)
    for top, left in np.ndindex(rows, columns):
        x, y = left * width, top * height
        if ruled:
            pen.rectangle((x, y, x + width, y + height), outline="grey")
        pen.text((x + 6, y + 4), f"{largest * random.random():.2f}", fill=0)
    return np.array(page)


PICTURES = (photograph, zoomed, interpolated, pixel_art, through_a_mesh, contact_sheet, wallpaper, grid_of_text)

_START = datetime.datetime(2024, 5, 1, 12, 0)
NAMES: tuple[Callable[[int, int], str], ...] = (
    lambda index, side: f"IMG_{index + 101:04}",
    lambda index, side: f"frame{index:03}",
    lambda index, side: f"{index + 1}",
    lambda index, side: f"view{index + 1}",
    lambda index, side: f"Holiday ({index + 1})",
    lambda index, side: f"roll{index // side + 1:02}_{index % side + 1:02}",
    lambda index, side: f"day{index // side + 1}_{index % side + 1}",
    lambda index, side: f"2024-{index // side + 1:02}-{index % side + 1:02}",
    lambda index, side: f"{index // side + 1}{index % side + 1}",
    lambda index, side: f"scan.{index // side}.{index % side}",
    lambda index, side: f"IMG_{_START + datetime.timedelta(seconds=index):%Y%m%d_%H%M%S}",
    lambda index, side: f"Screenshot {_START + datetime.timedelta(seconds=7 * index):%Y-%m-%d at %H.%M.%S}",
    lambda index, side: f"IMG-2024050{index // side + 1}-WA{index % side:04}",
    lambda index, side: f"{index:05}IMG_{index:05}_BURST20240501120000",
)
"""Each gives the name of a picture from its index and the number of pictures in a roll, a day or a month."""


def _save(path: Path, picture: np.ndarray, quality: int) -> None:
    parameters = [cv2.IMWRITE_JPEG_QUALITY, quality] if path.suffix == ".jpg" else []
    path.write_bytes(cv2.imencode(path.suffix, picture[..., ::-1], parameters)[1].data)


def make_case(folder: Path, seed: int, photographs: list[np.ndarray]) -> Path:
    """Writes one picture or one folder of them, named after its kind. The kinds take turns as `seed` counts up."""
    random = np.random.default_rng(seed)

    def draw() -> np.ndarray:
        return photographs[random.integers(len(photographs))]

    kind = seed % (len(PICTURES) + len(SEQUENCES))
    suffix, quality = random.choice([".png", ".jpg"]), int(random.choice([30, 60, 85, 95]))
    if kind < len(PICTURES):
        path = folder / f"{PICTURES[kind].__name__}_{seed}{suffix}"
        _save(path, PICTURES[kind](draw, random), quality)
        return path
    sequence = SEQUENCES[kind - len(PICTURES)]
    rows, side = [(2, 2), (2, 3), (3, 3), (3, 4), (4, 4), (1, 7), (5, 5), (4, 9)][random.integers(8)]
    name, grain = NAMES[random.integers(len(NAMES))], random.choice([0, 1, 4])
    path = folder / f"{sequence.__name__}_{seed}"
    path.mkdir()
    for index, frame in enumerate(sequence(draw, rows * side, random)):
        _save(path / (name(index, side) + suffix), _noisy(frame, grain, random), quality)
    return path
