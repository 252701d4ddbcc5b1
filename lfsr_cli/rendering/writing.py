"""Writes a light field in any form: those that store it, and those that only show it."""

from lfsr_cli.errors import UsageError
from lfsr_cli.formats import writing
from lfsr_cli.formats.targets import Target
from lfsr_cli.forms import ARRAY_FORMS, LOOP_FORMS, SHOWN_FORMS, Form, ImageFormat
from lfsr_cli.imaging.samples import check_samples
from lfsr_cli.lightfield import LightField, ViewStream
from lfsr_cli.progress import Progress, unreported
from lfsr_cli.rendering import stereo, video
from lfsr_cli.rendering.options import MotionOptions
from lfsr_cli.rendering.scene import Scene

_ONLY_FOR_LOOPS = ("motion", "until", "seconds")
_USUAL = MotionOptions()


def check_motion(target: Target, options: MotionOptions) -> Target:
    """Refuses, before any work, options that the target's form has no use for."""
    given = [*options.settings(), *(["depth"] if options.depth else [])]
    if target.form in LOOP_FORMS:
        video.check_loop(target.encoding.format, options)
    elif unused := [name for name in given if target.form not in SHOWN_FORMS or name in _ONLY_FOR_LOOPS]:
        others = "" if unused[0] in _ONLY_FOR_LOOPS else ", stereo, anaglyph or quilt"
        raise UsageError(f"--{unused[0]} applies only with --to video, animation{others}; add one, or leave it out")
    return target


def is_rendered(light_field: LightField, target: Target) -> bool:
    form = target.form_for(light_field)
    return form in SHOWN_FORMS and not (form == Form.QUILT and stereo.is_own_quilt(light_field, target))


def lacks_profile(target: Target) -> bool:
    """Tells whether its colours must be sRGB."""
    return target.encoding.format in (ImageFormat.GIF, ImageFormat.MP4)


def write_light_field(
    light_field: LightField,
    target: Target,
    strip: bool,
    options: MotionOptions = _USUAL,
    progress: Progress = unreported,
) -> None:
    if is_rendered(light_field, target):
        scene = Scene(light_field.upright(), options, strip=strip or lacks_profile(target))
        return write_rendered(scene, target, target.form_for(light_field), options, progress)
    form = target.form_for(light_field)
    if not (form in ARRAY_FORMS.values() or target.encoding.format == ImageFormat.TIFF):
        check_samples(light_field)  # What it goes into holds only whole numbers.
    write_stream((light_field.upright() if strip else light_field).stream(), target, form, strip)


def write_stream(stream: ViewStream, target: Target, form: Form, strip: bool) -> None:
    """Stores the views themselves. With `strip`, they must be upright already."""
    if strip:
        stream = writing.stripped(stream)
    if form == Form.QUILT:
        stereo.write_own_quilt(target, stream.collect().upright())
    else:
        writing.write(stream, target.path, form, target.encoding)


def write_rendered(scene: Scene, target: Target, form: Form, options: MotionOptions, progress: Progress) -> None:
    if form in LOOP_FORMS:
        video.write_loop(target.path, scene, options, target.encoding.format, progress)
    elif form == Form.QUILT:
        stereo.write_rendered_quilt(target, scene, options)
    else:
        writing.write(stereo.stereo_picture(scene, options, form).stream(), target.path, Form.CENTER, target.encoding)
