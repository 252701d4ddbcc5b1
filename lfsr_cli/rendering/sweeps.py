"""The viewpoint in motion: a looping animation, and a quilt for Looking Glass displays."""

from pathlib import Path

import numpy as np
from PIL import Image

from lfsr_cli.errors import InputError
from lfsr_cli.formats import quilt
from lfsr_cli.formats.images.pillow_formats import as_pillow_image
from lfsr_cli.formats.images.profiles import profile_of
from lfsr_cli.formats.images.writing import write_image
from lfsr_cli.formats.sidecar import Sidecar, sidecar_of
from lfsr_cli.formats.targets import Target
from lfsr_cli.forms import Form, ImageFormat
from lfsr_cli.geometry.viewpoints import Viewpoints
from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.imaging.resize import no_larger_than
from lfsr_cli.lightfield import LightField, Metadata
from lfsr_cli.parallel import parallel_map

_FRAMES = 32
_FRAME_MILLISECONDS = 50
_LONGEST_SIDE = {ImageFormat.WEBP: 2048, ImageFormat.GIF: 1024}
_QUILT_TILES = (6, 8)
_LONGEST_TILE = 1024


def write_animation(path: Path, light_field: LightField, image_format: ImageFormat) -> None:
    """The viewpoint circles the middle of the scene."""
    scene = Viewpoints(no_larger_than(light_field, _LONGEST_SIDE[image_format]))
    turns = 2 * np.pi * np.arange(_FRAMES) / _FRAMES
    first, *rest = map(as_pillow_image, _frames(scene, np.column_stack([np.sin(turns), np.cos(turns)])))
    if image_format == ImageFormat.GIF:  # All frames share one palette, or colours would flicker.
        palette = first.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE, kmeans=1)
        first, *rest = (frame.convert("RGB").quantize(palette=palette) for frame in (first, *rest))
        options = {}
    else:
        options = {"quality": 88, "method": 2, "icc_profile": profile_of(light_field.metadata, is_grey=False)}
    first.save(path, image_format, save_all=True, append_images=rest, duration=_FRAME_MILLISECONDS, loop=0, **options)


def write_quilt(target: Target, light_field: LightField) -> None:
    """Views that came from a quilt go back as they are. For any other light field, they are rendered."""
    named = quilt.tiles_in_name(target.path) if target.exact else None
    own = light_field.metadata.quilt
    if own and light_field.grid == (1, own[0] * own[1]) and named in (None, own):
        tiles, row, white = own, light_field.data[0], light_field.white
    else:
        tiles = named or _QUILT_TILES
        scene = Viewpoints(no_larger_than(light_field, _LONGEST_TILE))
        if not scene.reach[1]:
            raise InputError("has no views side by side, which a quilt needs")
        row, white = np.stack(_frames(scene, np.linspace((0, -1), (0, 1), tiles[0] * tiles[1]))), 255
    path = target.path if target.exact else quilt.named_for(target.path, tiles, row.shape[1:3])
    write_image(path, quilt.as_quilt(row, tiles), white, light_field.metadata, target.encoding)
    if not quilt.tiles_in_name(path):
        sidecar_of(path).write_text(Sidecar((1, *row.shape), Form.QUILT, metadata=Metadata(quilt=tiles)).text())


def _frames(scene: Viewpoints, path: np.ndarray) -> list[np.ndarray]:
    """`path` (N, 2) runs from -1 to 1 over the grid."""
    focus = float(np.median(scene.disparity))
    return parallel_map(lambda offset: from_unit(scene.between(offset, focus), 255, np.uint8), path * scene.reach)
