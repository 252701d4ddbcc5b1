"""Random scenes as a simulated Lytro records them and lfsr's own decoder develops them, with their sharp pictures."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.sectors import AlignedViews
from lfsr_cli.imaging.colour import linear_to_srgb16, srgb_to_linear, to_unit
from lfsr_cli.imaging.highlights import fold_highlights
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.lightfield import LightField, center_of, each_view, grid_positions
from lfsr_cli.lytro import sensor
from lfsr_cli.lytro.decode import developed_views
from lfsr_cli.lytro.grid import LensGrid
from lfsr_cli.lytro.metadata import FrameInfo
from lfsr_cli.lytro.views import ViewSampler
from lfsr_cli.synthetic.camera import F01, ILLUM, Camera
from lfsr_cli.synthetic.optics import Optics, Surface, sensor_noise
from lfsr_cli.training import samples
from lfsr_cli.training.corpus import Corpus
from lfsr_cli.training.handling import as_developed, with_fewer_views
from lfsr_cli.training.samples import Random

SCALE = 4
_MARGIN = 10  # The scene reaches so many pixels of a view beyond the frame.
_LENS_BLUR = 0.29  # This is the sigma of a lens's own area, in the pixels of a view.
_MOST_DISPARITY = 1.6
_MOST_ISO_GAIN = 20
_FOREIGN_SHARE = 0.38


@dataclass(frozen=True)
class Shot:
    """A scene in front of a camera, placed so that the pixels of its views are blocks of the scene's."""

    camera: Camera
    surfaces: list[Surface]
    middle: tuple[float, float]
    size: tuple[int, int]
    """The height and width of a view."""

    @classmethod
    def drawn(cls, corpus: Corpus, model: Camera, side: int, random: Random, for_training: bool = True) -> "Shot":
        """Its views have at least `side` pixels each way. Only `for_training` are some layers blown or drawn on."""
        pitch = model.pitch + random.uniform(-0.05, 0.05)
        pixels = 4 * math.ceil((side + 4) * pitch * math.sqrt(3) / 8)
        camera = model.but(width=pixels, height=pixels, pitch=pitch, origin=tuple(random.uniform(-5, 5, 2).tolist()))
        sampler = ViewSampler(true_grid(camera), (pixels, pixels))
        canvas = max(sampler.size) + 2 * _MARGIN
        down, right = (corner - _MARGIN + (canvas - 1) / 2 for corner in sampler.corner)
        return cls(camera, _surfaces(corpus, SCALE * canvas, for_training, random), (right, down), sampler.size)

    def sensor_values(self, optics: Optics, iso_gain: float, random: Random) -> np.ndarray:
        light = self.camera.light(self.surfaces, optics, SCALE, self.middle)
        return self.camera.digitised(light + sensor_noise(light, iso_gain, random))

    def decoded(self, count: int | None, random: Random) -> tuple[np.ndarray, float]:
        """Draws optics and an ISO. Gives `count` views a side as floats, and the light that their white stands for."""
        camera, optics = self.camera, drawn_optics(random)
        info = FrameInfo.parse(camera.metadata())
        mosaic = sensor.linear_mosaic(self.sensor_values(optics, _MOST_ISO_GAIN ** random.random(), random), info)
        fall_off = optics.fall_off(camera.rays(), slip=random.normal(0, 0.08, 2).tolist())
        views, brightest = developed_views(sensor.camera_rgb(mosaic, fall_off, info), true_grid(camera), info, count)
        return to_unit(views, 65535), brightest

    def disparity(self) -> np.ndarray:
        """Gives that of the central view, at four times its size."""
        disparity = np.asarray(self.surfaces[0].disparity)
        for surface in self.surfaces[1:]:
            disparity = np.where(np.asarray(surface.opacity) > 0.5, surface.disparity, disparity)
        return disparity[self._window]

    @property
    def _window(self) -> tuple[slice, ...]:
        return tuple(slice(SCALE * _MARGIN, SCALE * (_MARGIN + side)) for side in self.size)

    def truth(self, brightest: float, down: int = 0, right: int = 0) -> np.ndarray:
        """Gives a view in sRGB, as (H, W, 3) at four times its size, with highlights as a decode has them."""
        y, x = np.mgrid[self._window].astype(np.float32)
        picture = np.zeros((*y.shape, 3), np.float32)
        for surface in self.surfaces:
            shift = SCALE * np.asarray(surface.disparity)[self._window]
            places = x + shift * right, y + shift * down
            colour = cv2.remap(surface.colour, *places, cv2.INTER_CUBIC)
            cover = 1 if surface.opacity is None else cv2.remap(surface.opacity, *places, cv2.INTER_LINEAR)[..., None]
            picture += cover * (colour - picture)
        # Where every colour is blown, a network would otherwise learn to paint white in the colours it has most seen.
        picture = np.where(self.camera.sensed(picture).min(2, keepdims=True) >= 1, np.float32(brightest), picture)
        return to_unit(linear_to_srgb16(fold_highlights(picture.clip(0, brightest), brightest)), 65535)


def true_grid(camera: Camera) -> LensGrid:
    origin = np.add(camera.origin, [(camera.width - 1) / 2, (camera.height - 1) / 2])
    return LensGrid(origin, LensGrid.regular(camera.pitch, camera.rotation).basis)


def drawn_optics(random: Random) -> Optics:
    return Optics(
        blur=math.hypot(_LENS_BLUR, random.uniform(0.05, 0.65)),
        crosstalk=random.uniform(0.3, 0.9),
        aberration=random.normal(0, 0.04),
        dip=random.uniform(0.25, 0.55),
        rim=random.uniform(4, 7),
    )


def captured_sample(corpus: Corpus, side: int, random: Random) -> tuple[np.ndarray, np.ndarray]:
    """Gives the planes of `geometry.sectors` for `side` pixels each way, and their truth as (3, H, W)."""
    shot = _any_shot(corpus, side, random)
    views, brightest = shot.decoded(None, random)
    is_foreign = random.random() < _FOREIGN_SHARE
    views = as_developed(views[:, :, :side, :side], is_foreign, random)
    light_field = LightField(with_fewer_views(views, 0.6 if is_foreign else 0.15, random), 1.0)
    field = NormalisedViews.of(light_field)
    aligned = AlignedViews.of(light_field, field, field.position_of(light_field.center))
    truth = aligned.brightening * shot.truth(brightest)[: SCALE * side, : SCALE * side]
    return aligned.planes(slice(0, side), slice(0, side)), truth.transpose(2, 0, 1)


def captured_views(corpus: Corpus, side: int, scale: int, random: Random) -> tuple[np.ndarray, np.ndarray]:
    """Gives one plane of the views (U, V, side, side), and their truths at `scale` times that size."""
    shot = _any_shot(corpus, side, random)
    views, brightest = shot.decoded(corpus.views, random)
    views = as_developed(views[:, :, :side, :side], random.random() < _FOREIGN_SHARE, random)

    def truth(offset: np.ndarray) -> np.ndarray:
        picture = corpus.plane_of(shot.truth(brightest, *offset.tolist()))[: SCALE * side, : SCALE * side]
        return cv2.resize(picture, (scale * side, scale * side), interpolation=cv2.INTER_AREA)

    return corpus.plane_of(views), each_view(truth, grid_positions(views.shape[:2]) - center_of(views.shape))


def _any_shot(corpus: Corpus, side: int, random: Random) -> Shot:
    model = F01 if random.random() < 0.35 else ILLUM
    return Shot.drawn(corpus, model.but(bias=model.bias + random.uniform(-0.4, 0.4)), side, random)


def _texture(corpus: Corpus, side: int, for_training: bool, random: Random) -> np.ndarray:
    """Real scenes have plain walls and blurred backgrounds, where any detail that a network finds is false."""
    texture = samples.photograph_texture(corpus, side, random).clip(0, 1)
    if random.random() < 0.2:
        texture = blur(texture, 2 * 8 ** random.random())
    elif for_training and random.random() < 0.3:  # Otherwise every soft texture would be taken for a soft lens.
        texture = blur(texture, random.uniform(0.8, 2))
    if for_training and random.random() < 0.1:
        texture = samples.with_strokes(
            blur(texture, 8 ** random.random()) if random.random() < 0.6 else texture, random
        )
    return srgb_to_linear(texture)


def _surfaces(corpus: Corpus, side: int, for_training: bool, random: Random) -> list[Surface]:
    """Draws up to three bent, cut-out photographs, the farthest first."""
    span = _MOST_DISPARITY * random.uniform(0.15, 1) ** 1.5
    surfaces: list[Surface] = []
    for middle in np.sort(random.uniform(-span, span, 3)):
        if surfaces and random.random() > 0.6:
            continue
        gain = random.uniform(1, 4) if for_training and random.random() < 0.12 else random.uniform(0.45, 1) ** 2
        colour = _texture(corpus, side, for_training, random) * np.float32(gain)
        relief = cv2.resize(random.normal(size=(3, 3)), (side, side), interpolation=cv2.INTER_CUBIC)
        disparity = (middle + 0.25 * span * random.random() ** 2 * relief).astype(np.float32)
        surfaces.append(Surface(colour, disparity, samples.cutout(side, random) if surfaces else None))
    return surfaces
