"""Random scenes as a simulated Lytro records them and lfsr's own decoder develops them, with their sharp pictures."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.sectors import AlignedViews
from lfsr_cli.imaging.colour import from_unit, grey, linear_to_srgb16, srgb_to_linear, to_unit
from lfsr_cli.imaging.highlights import fold_highlights
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.lightfield import LightField, central_views, each_view, grid_positions
from lfsr_cli.lytro import sensor
from lfsr_cli.lytro.decode import developed_views
from lfsr_cli.lytro.grid import LensGrid
from lfsr_cli.lytro.metadata import FrameInfo
from lfsr_cli.lytro.views import ViewSampler
from lfsr_cli.synthetic.camera import F01, ILLUM, Camera
from lfsr_cli.synthetic.optics import Optics, Surface, sensor_noise
from lfsr_cli.training import samples
from lfsr_cli.training.corpus import Corpus
from lfsr_cli.training.samples import Random

SCALE = 4
_MARGIN = 10  # The scene reaches so many pixels of a view beyond the frame.
_LENS_BLUR = 0.29  # This is the sigma of a lens's own area, in the pixels of a view.
_MOST_DISPARITY = 1.6
_MOST_ISO_GAIN = 20


@dataclass(frozen=True)
class Shot:
    """A scene in front of a camera, placed so that the pixels of its views are blocks of the scene's."""

    camera: Camera
    surfaces: list[Surface]
    middle: tuple[float, float]
    size: tuple[int, int]
    """The height and width of a view."""

    @classmethod
    def drawn(cls, corpus: Corpus, model: Camera, side: int, random: Random, bright_share: float = 0.12) -> "Shot":
        """Its views have at least `side` pixels each way. A `bright_share` of its layers is brighter than white."""
        pitch = model.pitch + random.uniform(-0.05, 0.05)
        pixels = 4 * math.ceil((side + 4) * pitch * math.sqrt(3) / 8)
        camera = model.but(width=pixels, height=pixels, pitch=pitch, origin=tuple(random.uniform(-5, 5, 2).tolist()))
        sampler = ViewSampler(true_grid(camera), (pixels, pixels))
        canvas = max(sampler.size) + 2 * _MARGIN
        down, right = (corner - _MARGIN + (canvas - 1) / 2 for corner in sampler.corner)
        return cls(camera, _surfaces(corpus, SCALE * canvas, bright_share, random), (right, down), sampler.size)

    def sensor_values(self, optics: Optics, iso_gain: float, random: Random) -> np.ndarray:
        light = self.camera.light(self.surfaces, optics, SCALE, self.middle)
        return self.camera.digitised(light + sensor_noise(light, iso_gain, random))

    def truth(self, brightest: float) -> np.ndarray:
        """Gives the central view in sRGB, as (H, W, 3) at four times its size, with highlights as a decode has them."""
        picture = self.surfaces[0].colour
        for surface in self.surfaces[1:]:
            assert surface.opacity is not None
            picture = picture + surface.opacity[..., None] * (surface.colour - picture)
        # Where every colour is blown, a network would otherwise learn to paint white in the colours it has most seen.
        picture = np.where(self.camera.sensed(picture).min(2, keepdims=True) >= 1, np.float32(brightest), picture)
        rows, columns = (slice(SCALE * _MARGIN, SCALE * (_MARGIN + side)) for side in self.size)
        return to_unit(linear_to_srgb16(fold_highlights(picture[rows, columns].clip(0, brightest), brightest)), 65535)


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
    model = F01 if random.random() < 0.35 else ILLUM
    shot = Shot.drawn(corpus, model.but(bias=model.bias + random.uniform(-0.4, 0.4)), side, random)
    camera, optics = shot.camera, drawn_optics(random)
    info = FrameInfo.parse(camera.metadata())
    mosaic = sensor.linear_mosaic(shot.sensor_values(optics, _MOST_ISO_GAIN ** random.random(), random), info)
    fall_off = optics.fall_off(camera.rays(), slip=random.normal(0, 0.08, 2).tolist())
    views, brightest = developed_views(sensor.camera_rgb(mosaic, fall_off, info), true_grid(camera), info, None)
    light_field = LightField(_as_handled(to_unit(views[:, :, :side, :side], 65535), random), 1.0)
    field = NormalisedViews.of(light_field)
    aligned = AlignedViews.of(light_field, field, field.position_of(light_field.center))
    truth = aligned.brightening * shot.truth(brightest)[: SCALE * side, : SCALE * side]
    return aligned.planes(slice(0, side), slice(0, side)), truth.transpose(2, 0, 1)


def _as_handled(views: np.ndarray, random: Random) -> np.ndarray:
    """Adds the unevenness of real lenses, and some of what other decoders and their users do to the views."""
    # No two lenses pass quite the same light. That shows alike in every view, and must not pass for texture.
    views *= 1 + 0.008 * random.random() * random.standard_normal((*views.shape[2:4], 1), np.float32)
    if random.random() < 0.45:
        views = _from_another_decoder(views, random)
    if random.random() < 0.45:
        views = central_views(views, int(random.choice([3, 5, 5, 5, 5, 5, 7])))
    middle = len(views) // 2
    if random.random() < 0.06:
        return views[middle][None] if random.random() < 0.5 else views[middle : middle + 2, middle : middle + 2]
    if random.random() < 0.1:
        views[np.hypot(*(grid_positions(views.shape[:2]) - middle).T) > len(views) / 2] = 0
    return views


def _from_another_decoder(views: np.ndarray, random: Random) -> np.ndarray:
    """Such views are softer and have 8 bits. Lytro's own software also smooths their colour, and leaves grey noise."""
    luma = grey(views)[..., None]
    if random.random() < 0.6:
        chroma = gaussian_filter(views - luma, random.uniform((0.6, 0.3), (2, 0.8)).repeat(2), axes=range(4))
        views = luma + chroma + 7 / 255 * random.random() ** 2 * random.standard_normal(luma.shape, np.float32)
    else:
        views = gaussian_filter(views, random.uniform(0, 0.7), axes=(0, 1), mode="nearest")
    across, down = (np.array([edge, 1 - 2 * edge, edge]) for edge in random.uniform((0.02, 0), (0.18, 0.1)))
    return to_unit(
        each_view(lambda view: from_unit(cv2.sepFilter2D(view, -1, across, down), 255, np.uint8), views), 255
    )


def _texture(corpus: Corpus, side: int, random: Random) -> np.ndarray:
    """Real scenes have plain walls and blurred backgrounds, where any detail that a network finds is false."""
    texture = samples.photograph_texture(corpus, side, random).clip(0, 1)
    if random.random() < 0.2:
        texture = blur(texture, 2 * 8 ** random.random())
    return srgb_to_linear(texture)


def _surfaces(corpus: Corpus, side: int, bright_share: float, random: Random) -> list[Surface]:
    """Draws up to three bent, cut-out photographs, the farthest first."""
    span = _MOST_DISPARITY * random.uniform(0.15, 1) ** 1.5
    surfaces: list[Surface] = []
    for middle in np.sort(random.uniform(-span, span, 3)):
        if surfaces and random.random() > 0.6:
            continue
        gain = random.uniform(1, 4) if random.random() < bright_share else random.uniform(0.45, 1) ** 2
        colour = _texture(corpus, side, random) * np.float32(gain)
        relief = cv2.resize(random.normal(size=(3, 3)), (side, side), interpolation=cv2.INTER_CUBIC)
        disparity = (middle + 0.25 * span * random.random() ** 2 * relief).astype(np.float32)
        surfaces.append(Surface(colour, disparity, samples.cutout(side, random) if surfaces else None))
    return surfaces
