"""The interactive page: a scene's layers and the script that draws them, inside one HTML file."""

import os
import re
import shlex
from pathlib import Path
from urllib.parse import quote

import numpy as np

from lfsr_cli.documents.pages import data_url, render_page
from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.imaging.resize import reduced_views
from lfsr_cli.parallel import parallel_map
from lfsr_cli.rendering import lens
from lfsr_cli.rendering.scene import Scene

LONGEST_SIDE = 4096
"""Larger pictures are reduced, since phones make no larger canvas."""
_THUMBNAIL_SIDE = 320
_THUMBNAIL = re.compile(r'<link rel="icon" href="(data:image/jpeg;base64,[\w+/=]+)">')
_HEAD = 200_000


def viewer_page(scene: Scene, compares: bool, reading: list[str]) -> str:
    """If it `compares`, it holds the input's own central view too. `reading` are the options that it was read with."""
    layers, source = scene.layers(longest_side=LONGEST_SIDE), scene.metadata.source
    front, back = layers.front, layers.back
    low, high = float(back.disparity.min()), float(front.disparity.max()) + 1e-3
    # One picture carries three planes, which its colours keep apart.
    planes = [(each.disparity - low) / (high - low) for each in (front, back)] + [
        lens.glow(front.picture, layers.scale)
    ]
    pictures = {
        "front": front.picture,
        "back": back.picture,
        "thumbnail": reduced_views(front.picture[None, None], _THUMBNAIL_SIDE / max(front.picture.shape))[0, 0],
        **({"before": scene.viewpoints.view((0, 0))} if compares else {}),
    }
    name = source.resolve().name if source else "light field"  # The folders above it are nobody else's business.
    height, width = scene.disparity.shape
    data = {
        "range": [low, high],
        "focus": scene.disparity_at(width // 2, height // 2),
        "scale": layers.scale,
        "reach": scene.viewpoints.reach.tolist(),
        "radius": scene.radius_of(1),
        "radiusAtF1": scene.radius_at_f1,
        "lens": lens.constants(scene.metadata.brightest),
        "command": shlex.join(["lfsr", "refocus", _as_argument(name), *reading, "-s", "4"]),
        "output": shlex.quote(_as_argument(output := f"{Path(name).stem}_refocused.jpg")),
        "download": output,
    }
    urls = dict(zip(pictures, parallel_map(_as_jpeg, pictures.values()), strict=True))
    urls["planes"] = data_url(from_unit(np.dstack(planes), 255, np.uint8), compress_level=3)
    return render_page("viewer/page.html", title=name, data=data, pictures=urls)


def index_page(folder: Path, pages: list[Path]) -> str:
    """Lists pages that lie in `folder` or below it, each with the thumbnail that it holds."""
    entries = []
    for page in sorted(pages):
        with page.open(encoding="utf-8", errors="replace") as file:
            thumbnail = _THUMBNAIL.search(file.read(_HEAD))
        place = page.relative_to(folder)
        entries.append(
            {
                "link": quote(os.fsencode(place.as_posix())),
                "name": place.with_suffix("").as_posix(),
                "thumbnail": thumbnail and thumbnail[1],
            }
        )
    return render_page("viewer/index.html", title=folder.resolve().name, entries=entries)


def _as_argument(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _as_jpeg(picture: np.ndarray) -> str:
    samples = from_unit(picture, 255, np.uint8)
    return data_url(samples[..., 0] if samples.shape[2] == 1 else samples, "jpeg", quality=92, subsampling=0)
