"""The interactive page: every view and the depth map, inside one HTML file."""

import numpy as np

from lfsr_cli.documents.pages import data_url, render_page
from lfsr_cli.formats.images.profiles import profile_of
from lfsr_cli.geometry.viewpoints import Viewpoints
from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.imaging.resize import no_larger_than
from lfsr_cli.lightfield import LightField
from lfsr_cli.parallel import parallel_map

LONGEST_SIDE = 1600
"""Larger views are reduced, since the browser redraws every pixel in script."""


def viewer_page(title: str, light_field: LightField, before: LightField | None) -> str:
    """The wipe compares with the light field `before` upscaling, or without one, with the plain central view."""
    scene = Viewpoints(no_larger_than(light_field, LONGEST_SIDE))
    low, high = float(scene.disparity.min()), float(scene.disparity.max()) + 1e-3

    def encoded(source: LightField) -> list[str]:
        def encode(offset: np.ndarray) -> str:
            view = from_unit(scene.view(offset, source), 255, np.uint8)
            profile = profile_of(light_field.metadata, is_grey=view.shape[2] == 1)
            return data_url(
                view[..., 0] if view.shape[2] == 1 else view, "jpeg", quality=92, subsampling=0, icc_profile=profile
            )

        return parallel_map(encode, scene.offsets)

    data = {
        "offsets": scene.offsets.tolist(),
        "reach": scene.reach.tolist(),
        "views": encoded(scene.light_field),
        "before": encoded(no_larger_than(before, LONGEST_SIDE)) if before else None,
        "depth": data_url(from_unit((scene.disparity - low) / (high - low), 255, np.uint8)),
        "range": [low, high],
    }
    return render_page("viewer.html", title=title, data=data)
