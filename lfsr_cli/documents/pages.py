"""Self-contained HTML pages from the templates beside this file. Every value is escaped."""

import base64
import io
from typing import Any

import jinja2
import numpy as np
from PIL import Image


def render_page(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["data_url"] = data_url
    return environment.get_template(template).render(values)


def data_url(picture: np.ndarray, image_format: str = "png", **options: Any) -> str:
    """Encodes a picture in 8-bit grey or RGB."""
    content = io.BytesIO()
    Image.fromarray(picture).save(content, image_format, **options)
    return f"data:image/{image_format};base64,{base64.b64encode(content.getvalue()).decode()}"
