"""Writes a light field in any form: those that store it, and those that only show it."""

from lfsr_cli.formats import writing
from lfsr_cli.formats.targets import Target
from lfsr_cli.forms import ARRAY_FORMS, Form, ImageFormat
from lfsr_cli.imaging.samples import check_samples
from lfsr_cli.lightfield import LightField, ViewStream
from lfsr_cli.rendering import sweeps


def write_light_field(light_field: LightField, target: Target, strip: bool) -> None:
    form = target.form_for(light_field)
    is_sweep = form in (Form.ANIMATION, Form.QUILT)
    if not (is_sweep or form in ARRAY_FORMS.values() or target.encoding.format == ImageFormat.TIFF):
        check_samples(light_field)  # What it goes into holds only whole numbers.
    write_form((light_field.upright() if strip else light_field).stream(), target, form, strip)


def write_form(stream: ViewStream, target: Target, form: Form, strip: bool) -> None:
    """With `strip`, the views must be upright already."""
    if strip:
        stream = writing.stripped(stream)
    if form == Form.ANIMATION:
        sweeps.write_animation(target.path, stream.collect().upright(), target.encoding.format)
    elif form == Form.QUILT:
        sweeps.write_quilt(target, stream.collect().upright())
    else:
        writing.write(stream, target.path, form, target.encoding)
