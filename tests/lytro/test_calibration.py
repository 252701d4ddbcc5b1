"""White images as people really have them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import only_error, photograph

import lfsr_cli
from lfsr_cli.synthetic.camera import F01
from lfsr_cli.synthetic.lytro_files import as_json, volume, write_tar

CAMERA = F01.but(width=400, height=320)
VALUES = CAMERA.expose(0.1 + 0.5 * photograph("coffee")[::2, ::2] ** 2)
WHITES = CAMERA.white_files(1)
MAC_TWINS = {f"._{name}": b"\0\5\x16\7Mac OS X".ljust(4096, b"\0") for name in WHITES}


@pytest.fixture(autouse=True)
def _capture(lfsr):
    Path("a.lfp").write_bytes(CAMERA.capture(VALUES))


def write_files(folder, files):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        Path(folder, name).write_bytes(content)


def calibration(**options):
    return lfsr_cli.load("a.lfp", views=1, **options).metadata.calibration


@pytest.mark.parametrize(
    ("store", "given"),
    [
        (lambda: write_files("x/unitdata", WHITES | MAC_TWINS), "x"),
        (lambda: write_files(".", WHITES | MAC_TWINS | {"._caldata-1.tar": b"junk"}), None),
        (lambda: write_tar("caldata-1.tar", WHITES | MAC_TWINS), None),
        (lambda: write_tar("my camera.tar", WHITES), None),
        (lambda: write_tar("pairing data", WHITES), "."),
        (lambda: write_files("x", {"renamed.bin": volume(WHITES)}), "x"),
        (lambda: write_files("B51521026100", WHITES), None),
    ],
    ids=["mac folder", "mac card", "mac tar", "renamed tar", "no extension", "renamed volume", "11 digits"],
)
def test_white_images_are_found(lfsr, caplog, store, given):
    store()
    assert calibration(calibration=given).startswith("white image MOD_0001")
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize(
    "damage",
    [
        {"MOD_0001.RAW": b"cut short"},
        {"MOD_0001.TXT": b"not JSON"},
        {"MOD_0001.RAW": CAMERA.pack(CAMERA.expose(level=0))},
        {"MOD_0001.RAW": CAMERA.pack(VALUES)},
    ],
    ids=["cut short", "bad sidecar", "dark", "a photograph"],
)
def test_a_bad_white_image_stops_a_decode_only_if_it_was_asked_for(lfsr, damage):
    expected = lfsr_cli.load("a.lfp").data
    write_files("unitdata", WHITES | damage)
    assert np.array_equal(lfsr_cli.load("a.lfp").data, expected)
    assert "MOD_0001" in only_error(lfsr("convert", "a.lfp", "-o", "out", "--calibration", "unitdata", code=1))


def test_the_next_white_image_is_taken_when_the_nearest_is_cut_short():
    write_files("unitdata", WHITES | {"MOD_0001.RAW": b""} | CAMERA.but(zoom=510).white_files(2))
    assert calibration().startswith("white image MOD_0002")


def test_a_photograph_of_a_white_wall_serves_and_one_of_something_else_does_not(lfsr):
    Path("wall.lfp").write_bytes(CAMERA.capture(CAMERA.expose()))
    write_files("whites", WHITES)
    by_wall, by_white = (lfsr_cli.load("a.lfp", calibration=name) for name in ("wall.lfp", "whites"))
    assert "wall.lfp" in by_wall.metadata.calibration
    assert np.array_equal(by_wall.data, by_white.data)
    shutil.copy("a.lfp", "cup.lfp")
    assert "not evenly lit" in only_error(lfsr("convert", "a.lfp", "-o", "out", "--calibration", "cup.lfp", code=1))


def test_a_wall_that_darkens_toward_the_corners_serves():
    y, x = np.indices(VALUES.shape) / np.reshape(VALUES.shape, (2, 1, 1)) - 0.5
    wall = CAMERA.black + (CAMERA.expose() - np.float32(CAMERA.black)) * (1 - 1.2 * (x**2 + y**2) - 0.2 * x)
    Path("wall.lfp").write_bytes(CAMERA.capture(wall.clip(0).astype(np.uint16)))
    assert "wall.lfp" in calibration(calibration="wall.lfp")


@pytest.mark.parametrize(
    ("public", "private"), [("metadataRef0", "privateMetadataRef1"), ("metadataRef", "privateMetadataRef")]
)
def test_lfpsplitters_names_give_the_serial_number(lfsr, public, private):
    files = {"x_imageRef0.raw": (VALUES << 4).astype("<u2").tobytes(), f"x_{public}.json": as_json(CAMERA.metadata())}
    write_files(".", files | {f"x_{private}.json": as_json(CAMERA.private())} | CAMERA.but(serial="A1").white_files(1))
    assert f"taken with camera {CAMERA.serial}" in lfsr("convert", "x_imageRef0.raw", "-o", "out").stderr


def test_the_advice_for_a_desktop_export_names_a_file_that_can_exist(lfsr):
    Path("stack.lfp").write_bytes(CAMERA.capture(VALUES, keep_sensor_data=False))
    assert "IMG_nnnn.LFR" in only_error(lfsr("info", "stack.lfp", code=1))
