"""Reads any input, by the reader that its content calls for."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.files.identity import is_folder
from lfsr_cli.files.listings import Listings
from lfsr_cli.formats import npy
from lfsr_cli.formats.arrangements import Arrangement
from lfsr_cli.formats.arrays import ArrayRequest
from lfsr_cli.formats.images.reading import open_image
from lfsr_cli.formats.multi_frame import read_frames
from lfsr_cli.formats.options import ALL, ReadOptions, Reversal
from lfsr_cli.formats.packed_image import unpack_image, unpack_picture
from lfsr_cli.formats.sidecar import Sidecar, read_sidecar, sidecar_of
from lfsr_cli.formats.sniffing import form_of
from lfsr_cli.formats.view_finding import find_views, images_in
from lfsr_cli.formats.view_folder import read_views
from lfsr_cli.forms import PACKED_FORMS, Form
from lfsr_cli.lightfield import LightField, Metadata
from lfsr_cli.lytro.calibration import Calibration
from lfsr_cli.lytro.development import Development
from lfsr_cli.lytro.frames import metadata_files

log = logging.getLogger(__name__)

_REVERSED_AXES = {Reversal.ROWS: (0,), Reversal.COLUMNS: (1,), Reversal.BOTH: (0, 1)}


@dataclass(frozen=True)
class Reader:
    """Reads the inputs of one run. It takes each folder as it first saw it."""

    options: ReadOptions = field(default_factory=ReadOptions)
    default_views: int | None = None
    """How many views a side to take when the options do not say. None stands for all."""
    capture_views: int | None = None
    """The same, for raw captures alone."""
    listings: Listings = field(default_factory=Listings)

    @property
    def calibration(self) -> Calibration:
        return Calibration(self.options.calibration, self.listings)

    def views_of(self, form: Form | None) -> int | None:
        """Says how many views a side are taken from an input of this form. None stands for all."""
        if self.options.views:
            return None if self.options.views == ALL else self.options.views
        return (self.capture_views if form == Form.RAW else None) or self.default_views

    def read(self, path: Path, needed: int | None = None) -> LightField:
        """`needed` says that the work looks at no more views a side than this, so that the rest can stay unread."""
        with about(path, InputError):
            if not is_folder(path):
                path.open("rb").close()  # Otherwise a missing or locked file would be reported as a damaged one.
            form = form_of(path)
            count = _fewest(self.views_of(form), needed)
            # The centre of an even grid depends on its order.
            return self._finished(self._read(path, form, None if self.options.reverse else count), count)

    def preview(self, path: Path) -> LightField:
        """Gives a capture's thumbnail, unless it has none or is to be developed anew, and else the central view."""
        from lfsr_cli.lytro.decode import embedded_preview

        with about(path, InputError):
            is_as_shot = form_of(path) == Form.RAW and self._development == Development()
            thumbnail = embedded_preview(path, self.listings) if is_as_shot else None
        return thumbnail or self.read(path, needed=1)

    def take(self, source: Path | LightField | np.ndarray, needed: int | None = None) -> LightField:
        """Reads a path, or applies the same options to what a Python caller already has in memory."""
        if isinstance(source, Path):
            return self.read(source, needed)
        if isinstance(source, np.ndarray):
            array = source
            light_field = self._request(Path(), None, None).read(Form.NPY, array.shape, lambda part: array[part])
            source = self._unpacked_if_asked(replace(light_field, metadata=Metadata()), None)
        return self._finished(source, _fewest(self.views_of(None), needed))

    def view_files(self, folder: Path) -> Arrangement[Path] | None:
        """Gives None for a folder that holds no views."""
        return find_views(folder, self.options.layout, self.options.grid, self.listings)

    def files_of(self, path: Path) -> list[Path]:
        """Lists every file that reading `path` draws on, apart from white images."""
        if is_folder(path):
            views = self.view_files(path)
            files = sorted(views.places.values()) if views else []
        else:
            files = [path, *(metadata_files(path, self.listings) if path.suffix.lower() == ".raw" else ())]
        return files + [sidecar for sidecar in [sidecar_of(path)] if sidecar.is_file()]

    @property
    def _development(self) -> Development:
        return Development(self.options.exposure, self.options.white_balance)

    def _finished(self, light_field: LightField, count: int | None) -> LightField:
        if self.options.reverse:
            light_field = replace(light_field, data=np.flip(light_field.data, _REVERSED_AXES[self.options.reverse]))
        return light_field.central(count) if count else light_field

    def _read(self, path: Path, form: Form, count: int | None) -> LightField:
        if form == Form.RAW:
            from lfsr_cli.lytro.decode import decode

            return decode(path, self.views_of(form), count, self.calibration, self._development)
        if self._development != Development():
            log.warning("%s: is no raw capture, so --exposure and --white-balance leave it as it is", path)
        sidecar = read_sidecar(path)
        if form == Form.VIEWS:
            light_field = self._read_folder(path, count)
        elif form == Form.IMAGE:
            light_field = self._read_image(path, count, sidecar)
        else:
            light_field = self._read_array(path, form, count, sidecar)
        return sidecar.applied_to(light_field) if sidecar else light_field

    def _read_folder(self, folder: Path, count: int | None) -> LightField:
        if files := self.view_files(folder):
            return read_views(folder, files, count)
        if images_in(folder, self.listings):
            raise InputError("holds no light field; if its pictures are views, give --grid UxV")
        raise InputError("holds no light field")

    def _read_image(self, path: Path, count: int | None, sidecar: Sidecar | None) -> LightField:
        frames = open_image(path)
        if frames.count > 1:
            return read_frames(frames, self.options.grid, count)
        image = LightField.from_array(frames.pixels(0), frames.metadata)
        return unpack_image(image, self.options.layout, self.options.grid, count, sidecar)

    def _read_array(self, path: Path, form: Form, count: int | None, sidecar: Sidecar | None) -> LightField:
        """h5py and SciPy are imported only for the files that need them."""
        request = self._request(path, count, sidecar)
        if form == Form.H5:
            from lfsr_cli.formats.hdf5 import read_h5

            light_field = read_h5(request)
        elif form == Form.MAT:
            from lfsr_cli.formats.matlab import read_mat

            light_field = read_mat(request)
        else:
            light_field = npy.read_npy(request) if form == Form.NPY else npy.read_npz(request)
        if sidecar and sidecar.grid != light_field.metadata.stored_grid:
            grid = "{}x{}".format(*sidecar.grid)
            raise InputError(
                f"its sidecar describes {grid} views, which it does not have; delete the sidecar if it is old"
            )
        return self._unpacked_if_asked(light_field, count)

    def _request(self, path: Path, count: int | None, sidecar: Sidecar | None) -> ArrayRequest:
        return ArrayRequest(path, self.options.grid, count, self.options.variable, sidecar is not None)

    def _unpacked_if_asked(self, array: LightField, count: int | None) -> LightField:
        """A picture in an array is taken for a mosaic or a lenslet image only when the user says so."""
        is_one_picture = (array.metadata.stored_grid or array.grid) == (1, 1)
        if is_one_picture and (self.options.grid or self.options.layout in PACKED_FORMS):
            return unpack_picture(array, self.options.layout, self.options.grid, count)
        return array


def _fewest(*counts: int | None) -> int | None:
    return min(filter(None, counts), default=None)
