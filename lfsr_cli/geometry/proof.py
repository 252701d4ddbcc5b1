"""The one test that decides whether pictures, laid out in a grid, are the views of a light field.

Each of a few views is matched with the central one by optical flow, which assumes nothing about how it moved. In a
light field every such motion follows from one depth: it runs along the axis on which the view lies, and grows in step
with the view's distance. Bursts, zooms, focal stacks and unrelated pictures move in other ways, or not at all.
"""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.geometry.exposure import DEAD_LEVEL
from lfsr_cli.imaging.colour import colour_channels
from lfsr_cli.lightfield import Position, center_of

GreyView = Callable[[Position], np.ndarray | None]
"""Gives the `proof_picture` at a place in the grid, or None if there is none that can be read."""

SMALLEST_SIDE = 12
_WORKING_AREA = (128**2, 176**2)  # Flow is imprecise in smaller pictures, and noise outweighs it in larger ones.
_KEPT_SIDE = 1024  # Larger pictures are reduced to about this as they are read, so that many can be held.
_WINDOW = (9, 9)
_POINTS = np.s_[..., 4:-4:3, 4:-4:3]  # Motion is judged at these pixels, away from where the scene enters the picture.
_LEAST_LIKENESS = 0.5  # This is the correlation of two views once their motion is undone.
_FAINT_MOTION = 0.1  # Flow can invent this many pixels of motion, so less counts for little.
_FLOW_ERROR = 0.04  # Even on clean pictures, flow errs by about this many pixels.
_MOST_LEFT_OVER = 0.97
_LEAST_RELIEF = 0.5
_LEAST_SPREAD = 0.1  # A scene whose disparities differ by a smaller share of the largest is flat.
# One depth must explain this share of the motion. The less else there is to confirm it, the more that is.
_AGREEMENT_WITH_RELIEF = 0.55
_AGREEMENT_OF_A_GRID = 0.8
_AGREEMENT_OF_A_LONG_ROW = 0.87
_AGREEMENT_OF_A_SHORT_ROW = 0.9
_LONG_ROW = 9
_STILL = 0.025  # A point is still if it moves this little against the fastest ones.
_CLEARLY_LESS = 0.8
_MOST_STILL = 0.08
_MOST_DEFOCUS = 0.15
_LEAST_TRAVEL = 0.1  # The ends of a row of views must lie this many pixels apart.
# Reading never reorders views, so either view axis may run along either pixel axis, in either direction.
_ORIENTATIONS = np.array([[[1, 0], [0, 1]], [[-1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1], [1, 0]]], np.float32)


@dataclass(frozen=True)
class Parallax:
    """What the motion between the pictures of a grid is like."""

    grid: Position
    agreement: float
    """The share of all motion that one depth explains."""
    relief: float
    """How much better that depth explains the motion than shifting, turning and zooming each picture does, up to 1."""
    left_over: float
    """The share of the difference between the pictures that remains when that depth is taken out."""
    still: float
    """The share of the texture that does not move at all."""
    defocus: float
    """How much sharper or softer a typical point gets from picture to picture, as a logarithm."""
    disparities: tuple[float, float]
    """The range of most of the texture, in pixels a view of the `proof_picture`."""
    crosswise: bool
    """Whether a step along a row of views moves the picture up or down."""

    @property
    def has_relief(self) -> bool:
        low, high = self.disparities
        return self.relief > _LEAST_RELIEF and high - low > _LEAST_SPREAD * max(-low, high)

    @property
    def is_steady(self) -> bool:
        """Whether the pictures move as views do. So do the frames of a pan, if they lie in one row."""
        if min(self.grid) == 1:
            least = _AGREEMENT_OF_A_LONG_ROW if max(self.grid) >= _LONG_ROW else _AGREEMENT_OF_A_SHORT_ROW
        else:
            least = _AGREEMENT_WITH_RELIEF if min(self.grid) > 2 and self.has_relief else _AGREEMENT_OF_A_GRID
        travel = max(map(abs, self.disparities)) * (max(self.grid) - 1)
        return self.agreement > least and self.left_over <= _MOST_LEFT_OVER and travel > _LEAST_TRAVEL

    @property
    def proves_views(self) -> bool:
        if min(self.grid) > 2 or not self.is_steady:
            return self.is_steady
        # With no second axis to confirm it, steady motion may be a pan, a focal stack, or what passes a tripod.
        slowest, fastest = sorted(map(abs, self.disparities))
        on_a_tripod = min(self.grid) == 1 and (self.still > _MOST_STILL or slowest < _STILL * fastest)
        return self.has_relief and self.defocus < _MOST_DEFOCUS and not on_a_tripod


def proof_picture(samples: np.ndarray) -> np.ndarray:
    """Makes grey float32 (H, W) of samples (H, W[, C]) of any type and range."""
    colours = colour_channels(np.atleast_3d(samples))
    picture = sum(colours[..., channel].astype(np.float32) for channel in range(colours.shape[2]))
    picture = np.nan_to_num(picture, copy=False, posinf=0, neginf=0)
    shrink = 1 / max(1, min(picture.shape) // _KEPT_SIDE * 2)
    return cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)


def measure_views(views: np.ndarray) -> Parallax | None:
    """Measures an array (U, V, H, W[, C])."""
    return measure_parallax(lambda position: proof_picture(views[position]), (views.shape[0], views.shape[1]))


def measure_parallax(view: GreyView, grid: Position) -> Parallax | None:
    """Gives None if the pictures do not even show one scene. It reads about nine of them, and stops early."""
    row, column = center_of(grid)
    # If the central view is missing, the light field must still be known for one, so that this can be said.
    for middle in ((row, column), (min(row + 1, grid[0] - 1), min(column + 1, grid[1] - 1))):
        if (stored := view(middle)) is not None:
            break
    if stored is None or min(stored.shape) < SMALLEST_SIDE or not stored.std() > 0:
        return None
    matcher = _Matcher(stored)
    offsets = _offsets(grid, middle)
    matches = {}
    for offset in offsets:
        other = view((middle[0] + offset[0], middle[1] + offset[1]))
        # A view that is missing, of another size or black is reported or handled when the light field is read.
        if other is None or other.shape != stored.shape or other.mean() < DEAD_LEVEL * stored.mean():
            continue
        if (match := matcher.match(other)) is None:
            return None
        matches[offset] = match
    if 2 * len(matches) <= len(offsets) or np.any(list(matches), 0).tolist() != [side > 1 for side in grid]:
        return None
    pictures, flows = map(np.stack, zip(*matches.values(), strict=True))
    return _describe(grid, matcher, np.array(list(matches), np.float32), pictures, flows)


def _offsets(grid: Position, center: Position) -> list[Position]:
    """Picks near and far views on both sides. Far ones tell a row of views from the middle row of a square."""
    offsets = []
    for axis, (length, middle) in enumerate(zip(grid, center, strict=True)):
        far = max(2, length // 4)
        distances = {far // 2, far} if min(grid) > 2 else {1, far // 2, far, far + 1, far + 2}
        steps = [step for size in distances for step in (size, -size) if 0 <= middle + step < length]
        offsets += [(0, step) if axis else (step, 0) for step in steps]
    if min(grid) in (2, 3):
        corners = itertools.product((1, -1), repeat=2)
        offsets += [(u, v) for u, v in corners if 0 <= center[0] + u < grid[0] and 0 <= center[1] + v < grid[1]]
    return sorted(offsets, key=lambda offset: abs(offset[0]) * grid[1] + abs(offset[1]))


class _Matcher:
    """Finds where each point of the central view lies in another view."""

    def __init__(self, stored: np.ndarray) -> None:
        self.zoom = float(np.sqrt(np.clip(stored.size, *_WORKING_AREA) / stored.size))
        self._size = [max(32, round(self.zoom * side)) for side in stored.shape[::-1]]
        small = self._resized(stored)
        self._mean = float(small.mean())
        self._range = np.quantile(small, (0.001, 0.999))
        self.reference = self._levelled(small)
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        self._flow.setFinestScale(0)
        self._flow.setPatchStride(4)
        self._flow.setGradientDescentIterations(12)

    def match(self, stored: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Gives the view at the working size and its flow (H, W, 2), or None if it shows something else."""
        picture = self._levelled(self._resized(stored))
        pair = (cv2.convertScaleAbs(each.clip(0)) for each in (self.reference, picture))
        flow = self._flow.calc(*pair, None)[..., ::-1]  # type: ignore[call-overload]
        likeness = cv2.matchTemplate(_detail(_moved(picture, flow)), _detail(self.reference), cv2.TM_CCORR_NORMED)
        return (picture, flow) if likeness.item() > _LEAST_LIKENESS else None

    def _resized(self, stored: np.ndarray) -> np.ndarray:
        method = cv2.INTER_AREA if self.zoom < 1 else cv2.INTER_CUBIC
        return cv2.GaussianBlur(cv2.resize(stored, self._size, interpolation=method), (0, 0), 0.8)

    def _levelled(self, small: np.ndarray) -> np.ndarray:
        """Makes it as bright as the central view, on a scale of 0 to 255."""
        low, high = self._range
        gain = self._mean / (float(small.mean()) or 1)
        return ((gain * small - low) * (255 / ((high - low) or 1))).astype(np.float32)


def _describe(
    grid: Position, matcher: _Matcher, offsets: np.ndarray, pictures: np.ndarray, flows: np.ndarray
) -> Parallax:
    texture = _texture(matcher.reference)
    motions = np.moveaxis(flows, -1, 1)[_POINTS]
    choices = [-offsets @ orientation.T for orientation in _ORIENTATIONS]
    fits = [_one_depth(motions, texture, directions) for directions in choices]
    best = int(np.argmax([agreement for agreement, _ in fits]))
    agreement, disparity = fits[best]
    directions = choices[best]

    height, width = matcher.reference.shape
    dense = cv2.resize(disparity, (width - 6, height - 6))
    dense = cv2.copyMakeBorder(dense, 3, 3, 3, 3, cv2.BORDER_REPLICATE)[..., None]
    reference = _detail(matcher.reference)
    moved = [_moved(picture, dense * direction) for picture, direction in zip(pictures, directions, strict=True)]
    before, after = (sum(np.abs(_detail(each) - reference).mean() for each in some) for some in (pictures, moved))

    # Only texture that runs across the motion can show it.
    visibility = np.einsum("abhw,ab->hw", texture, directions.T @ directions)
    textured = visibility >= np.quantile(visibility, 0.6)
    is_still = np.abs(disparity) < _STILL * np.quantile(np.abs(disparity[textured]), 0.95)
    # Flow drags a faint background along with what passes before it, and then that matches better where it stands.
    is_still |= _mismatch(pictures, reference) < _CLEARLY_LESS * _mismatch(moved, reference)
    low, high = np.quantile(disparity[textured], (0.1, 0.9)) / matcher.zoom
    sharpness = np.log([_sharpness(each)[textured] for each in (matcher.reference, *moved)])
    return Parallax(
        grid=grid,
        agreement=agreement,
        relief=_relief(motions, texture, disparity * directions[..., None, None]),
        left_over=float(after / before) if before else 1.0,
        still=float(np.average(is_still, weights=np.sqrt(visibility.clip(1e-9)))),
        defocus=float(np.median(sharpness.std(0))),
        disparities=(float(low), float(high)),
        crosswise=best >= 2,
    )


def _mismatch(pictures: Iterable[np.ndarray], reference: np.ndarray) -> np.ndarray:
    """Says how far the detail around each point differs from that of the central view."""
    return cv2.blur(np.mean([np.abs(_detail(each) - reference) for each in pictures], 0), _WINDOW)[_POINTS]


def _one_depth(motions: np.ndarray, texture: np.ndarray, directions: np.ndarray) -> tuple[float, np.ndarray]:
    """Gives the share of `motions` (N, 2, h, w) that one disparity explains along `directions` (N, 2), and its map.

    The share is that of the axis which agrees less. Frames of a video, cut into rows, move far more along one axis.
    """
    strength = texture[0, 0] + texture[1, 1]
    seen = np.einsum("abhw,nbhw->nahw", texture, motions)
    along = np.einsum("nahw,na->nhw", seen, directions)
    visibility = np.einsum("abhw,na,nb->nhw", texture, directions, directions)
    disparity = along.sum(0) / (visibility.sum(0) + 1e-6)
    moved = np.einsum("nahw,nahw->nhw", seen, motions)
    explained = 2 * disparity * along - disparity**2 * visibility
    # No point outvotes the others by moving far.
    votes = strength / (moved.mean(0) + _FAINT_MOTION**2)
    on_axes = [views for views in (directions == 0).T if views.any()]
    shares = [(votes * explained[views]).sum() / ((votes * moved[views]).sum() + 1e-9) for views in on_axes]
    return float(min(shares)), disparity


def _relief(motions: np.ndarray, texture: np.ndarray, by_depth: np.ndarray) -> float:
    """Compares what is left of `motions` by the motions that depth predicts with what is left by a camera's own."""
    depth_misses, camera_misses = (
        np.einsum("abhw,nahw,nbhw->hw", texture, rest, rest, optimize=True)
        for rest in (motions - by_depth, _without_camera_motion(motions, texture))
    )
    # No point outvotes the others by being far off, as it is where something is hidden.
    strength = texture[0, 0] + texture[1, 1]
    votes = strength / (depth_misses + camera_misses + len(motions) * _FAINT_MOTION**2)
    doubt = len(motions) * strength * _FLOW_ERROR**2
    return float((votes * (camera_misses - depth_misses)).sum() / ((votes * (camera_misses + doubt)).sum() + 1e-9))


def _without_camera_motion(motions: np.ndarray, texture: np.ndarray) -> np.ndarray:
    """Takes out of each motion the affine map that fits it best, as turning or zooming the camera gives."""
    shape = motions.shape[2:]
    terms = np.stack([*np.indices(shape) / max(shape), np.ones(shape)]).astype(np.float32)
    weighted = texture[:, :, None] * terms
    normal = np.einsum("abihw,jhw->aibj", weighted, terms).reshape(6, 6)
    sums = np.einsum("abihw,nbhw->ain", weighted, motions).reshape(6, -1)
    maps = np.linalg.lstsq(normal, sums)[0].reshape(2, 3, -1)
    return motions - np.einsum("ain,ihw->nahw", maps, terms)


def _texture(picture: np.ndarray) -> np.ndarray:
    """Gives the structure tensor (2, 2, h, w), which weighs motion by how well it shows. Along an edge it does not."""
    gradient = np.gradient(picture)
    tensor = np.array([[cv2.blur(first * second, _WINDOW) for second in gradient] for first in gradient])[_POINTS]
    energy = tensor[0, 0] + tensor[1, 1]
    return tensor / (energy + energy.mean() + 1e-9)


def _sharpness(picture: np.ndarray) -> np.ndarray:
    return cv2.blur(np.abs(cv2.Laplacian(picture, -1)), (15, 15))[_POINTS] + 0.1


def _detail(picture: np.ndarray) -> np.ndarray:
    """Takes out the shading that differs from view to view."""
    return picture - cv2.blur(picture, (15, 15))


def _moved(picture: np.ndarray, flow: np.ndarray) -> np.ndarray:
    rows, columns = np.indices(picture.shape, np.float32) + np.moveaxis(flow, -1, 0).astype(np.float32)
    return cv2.remap(picture, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
