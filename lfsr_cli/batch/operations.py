"""What the commands do to each light field."""

import logging
from pathlib import Path

from lfsr_cli.batch.runner import Operation
from lfsr_cli.formats.forms import Form
from lfsr_cli.lightfield import LightField, ViewStream
from lfsr_cli.progress import Progress

log = logging.getLogger(__name__)


def conversion(light_field: LightField, form: Form, progress: Progress) -> ViewStream:
    return light_field.stream()


def upscaling(
    model: str | Path, scale: int | None, tta: bool, device: str, precision: str, tile: int | None
) -> Operation:
    from lfsr_cli.upscaling.upscaler import Upscaler  # the only operation that needs torch

    upscaler = Upscaler(model, scale, tta, device, precision, tile)
    log.debug("running on %s", upscaler.hardware)

    def upscale(light_field: LightField, form: Form, progress: Progress) -> ViewStream:
        result = upscaler.run(light_field, form == Form.CENTER, progress)
        log.info("%s: %s", light_field.metadata.source, result.summary)
        for warning in result.warnings:
            log.warning("%s: %s", light_field.metadata.source, warning)
        return result.stream

    return upscale
