"""Writes a light field in any form: those that store it, and those that only show it."""

from lfsr_cli.formats import reading as table
from lfsr_cli.formats.targets import Target
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import ViewStream
from lfsr_cli.rendering import sweeps


def write_form(stream: ViewStream, target: Target, form: Form) -> None:
    if form == Form.ANIMATION:
        sweeps.write_animation(target.path, stream.collect().upright(), target.image_format)
    elif form == Form.QUILT:
        sweeps.write_quilt(target.path, stream.collect().upright(), target.image_format, add_to_name=not target.exact)
    else:
        table.write(stream, target.path, form, target.image_format)
