"""Random sharp pictures to learn from: crops of light fields, layered scenes, and crops of photographs."""

import math

import cv2
import numpy as np

from lfsr_cli.geometry.shifting import cut
from lfsr_cli.imaging.colour import from_unit, to_unit
from lfsr_cli.synthetic.scenes import Layer, noise_texture, render
from lfsr_cli.training.corpus import Corpus

Random = np.random.Generator
_ZOOMS = (1.0, 1.0, 0.8, 0.55)


def real_crop(corpus: Corpus, side: int, shear: int, varied: bool, random: Random) -> np.ndarray:
    """Cuts one plane (U, V, side, side). If `varied`, it may be reduced, and refocused by `shear` pixels a view."""
    weights = np.array([scene.weight for scene in corpus.scenes])
    count, middle = corpus.views, corpus.views // 2
    views = corpus.scenes[random.choice(len(weights), p=weights / weights.sum())].views(count)
    span = round(side / random.choice(_ZOOMS)) if varied else side
    shift = int(random.integers(-shear, shear + 1)) if varied and random.random() < 0.35 else 0
    if min(views.shape[2:4]) < span + 2 * middle * abs(shift):
        span, shift = side, 0
    views, margin = _at_least(views, span, (2, 3)), middle * abs(shift)
    guide = views[middle, middle, margin:, margin:, views.shape[4] // 2]
    top, left = _detailed_corner(guide, span + margin, 1 + varied, random)
    crop = np.empty((count, count, side, side), np.float32)
    for u, v in np.ndindex(count, count):
        y, x = (start + margin + shift * (index - middle) for start, index in ((top, u), (left, v)))
        plane = corpus.plane_of(cut(views[u, v], y, x, span, span).astype(np.float32))
        crop[u, v] = cv2.resize(plane, (side, side), interpolation=cv2.INTER_AREA)
    return crop


def photograph_crop(corpus: Corpus, side: int, varied: bool, random: Random) -> np.ndarray:
    """Cuts RGB (side, side, 3). With no photographs, it generates a texture."""
    if not corpus.photographs:
        return noise_texture((side, side), random)
    picture = _at_least(corpus.photographs[random.integers(len(corpus.photographs))], side, (0, 1))
    top, left = _detailed_corner(picture[..., 1], side, 1 + varied, random)
    return to_unit(picture[top : top + side, left : left + side], 255)


def photograph_texture(corpus: Corpus, side: int, random: Random) -> np.ndarray:
    """Gives RGB (side, side, 3) of a photograph that is turned, zoomed, and mirrored at its edges."""
    zoom = random.uniform(0.8, 1.8)
    return _turned_texture(photograph_crop(corpus, math.ceil(side / zoom), False, random), side, zoom, random)


def with_strokes(texture: np.ndarray, random: Random) -> np.ndarray:
    """Draws long bars and arcs in the texture's own colours. Made things have such edges, and a wobble in one shows."""
    side = len(texture)
    canvas = cv2.resize(from_unit(texture, 255, np.uint8), (2 * side, 2 * side), interpolation=cv2.INTER_CUBIC)
    for width in np.sort(2 * 40 ** random.random(random.integers(3, 28)))[::-1]:
        colour = (255 * random.uniform(0.4, 1.5) * texture[tuple(random.integers(side, size=2))]).clip(0, 255).tolist()
        along = np.linspace(-1, 1, 200) * side * random.uniform(0.2, 1.5)
        curve = (along + 1j * along**2 / side * random.normal() ** 3 / 3) * np.exp(1j * random.uniform(0, math.pi))
        points = np.column_stack([curve.real, curve.imag]) + random.uniform(0, 2 * side, 2)
        cv2.polylines(canvas, [(16 * points).astype(np.int32)], False, colour, round(width), cv2.LINE_AA, shift=4)
    return cv2.resize(to_unit(canvas, 255), (side, side), interpolation=cv2.INTER_AREA)


def _turned_texture(texture: np.ndarray, side: int, zoom: float, random: Random) -> np.ndarray:
    middle = (len(texture) - 1) / 2
    angle = random.uniform(0, 360) if random.random() < 0.5 else random.uniform(-6, 6)
    turn = cv2.getRotationMatrix2D((middle, middle), angle, zoom)
    turn[:, 2] = turn[:, 2] - middle + (side - 1) / 2
    return cv2.warpAffine(texture, turn, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def layered_scene(corpus: Corpus, side: int, reach: float, random: Random) -> np.ndarray:
    """Renders one plane (U, V, side, side) of up to three slanted, cut-out surfaces, within `reach` pixels a view."""
    span = reach * math.exp(random.uniform(math.log(0.06), 0))
    canvas = side + (corpus.views + 1) * math.ceil(span)
    layers: list[Layer] = []
    for disparity in np.sort(random.uniform(-span, span, 3)):
        if layers and random.random() > 0.65:
            continue
        zoom = math.exp(random.uniform(math.log(0.75), math.log(1.5)))
        texture = corpus.plane_of(photograph_crop(corpus, math.ceil(1.42 * zoom * canvas), True, random))
        texture = _turned_texture(texture, canvas, 1 / zoom, random)
        down, across = span * random.uniform(-1, 1, 2) ** 3 / side
        layers.append(Layer(texture[..., None], disparity, (down, across), cutout(canvas, random) if layers else None))
    return render(layers, (corpus.views, corpus.views), (side, side))[..., 0]


def turned(views: np.ndarray, random: Random) -> np.ndarray:
    """Draws one of the eight flips and transposes of (U, V, H, W, ...). Views turn with their pixels."""
    for axes in ((0, 2), (1, 3)):
        views = np.flip(views, axes) if random.random() < 0.5 else views
    return views.swapaxes(0, 1).swapaxes(2, 3) if random.random() < 0.5 else views


def varied_in_tone(views: np.ndarray, random: Random) -> np.ndarray:
    """Also reverses the order of the views, which turns near into far."""
    views = views[::-1, ::-1] if random.random() < 0.3 else views
    if random.random() < 0.5:
        views = (views.clip(0) ** math.exp(random.uniform(-0.35, 0.35)) * float(random.uniform(0.7, 1.15))).clip(0, 1)
    return 1 - views if random.random() < 0.1 else views


def _at_least(array: np.ndarray, side: int, axes: tuple[int, int]) -> np.ndarray:
    """Pads by mirroring, as BasicLFSR's patches are when they are reduced."""
    lacking = [max(0, side - length) if axis in axes else 0 for axis, length in enumerate(array.shape)]
    return np.pad(array, [(n // 2, n - n // 2) for n in lacking], "symmetric") if any(lacking) else array


def _detailed_corner(picture: np.ndarray, side: int, tries: int, random: Random) -> tuple[int, int]:
    corners = random.integers(0, np.maximum(1, np.subtract(picture.shape, side) + 1), (tries, 2)).tolist()
    top, left = max(
        corners, key=lambda at: picture[at[0] :, at[1] :][:side, :side].std(dtype=float) * random.uniform(0.2, 1)
    )
    return top, left


def cutout(side: int, random: Random) -> np.ndarray:
    """Draws blobs, thin ribbons or straight-edged wedges, with an edge a pixel or two wide."""

    def smooth_noise(cells: int) -> np.ndarray:
        return cv2.resize(random.normal(size=(cells, cells)), (side, side), interpolation=cv2.INTER_CUBIC)

    def half_plane() -> np.ndarray:
        angle, line = random.uniform(0, 2 * math.pi), np.linspace(-1.5, 1.5, side)
        return line * math.cos(angle) + line[:, None] * math.sin(angle) + random.uniform(-0.7, 0.7)

    if random.random() < 0.45:
        field = np.minimum(half_plane(), half_plane() + 0.3)
    else:
        field = smooth_noise(4) + smooth_noise(14) * random.uniform(0, 0.9) ** 2 - 0.3
    distance = field / (np.hypot(*np.gradient(field)) + 1e-5)
    if random.random() < 0.25:
        distance = random.uniform(0.5, 8) - np.abs(distance)
    return (0.5 + distance / random.uniform(1, 3)).clip(0, 1).astype(np.float32)
