import contextlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import only_error
from hypothesis import given, settings
from hypothesis import strategies as st

import lfsr_cli
from lfsr_cli.errors import InputError
from lfsr_cli.files.listings import Listings
from lfsr_cli.lytro.container import Container, find, parse_json
from lfsr_cli.lytro.frames import open_capture, sidecar_info, unpack
from lfsr_cli.lytro.metadata import FrameInfo
from lfsr_cli.synthetic.camera import F01, ILLUM
from lfsr_cli.synthetic.lytro_files import as_json, container, section

TINY = ILLUM.but(width=128, height=96)
CAPTURE = TINY.capture(TINY.expose())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("camera", "size"), [(F01, (3280, 3280)), (ILLUM, (7728, 5368))], ids=["F01", "Illum"])
def test_unpacking_agrees_with_imageio(camera, size):
    from imageio.plugins import lytro

    info = FrameInfo.parse(camera.but(width=size[0], height=size[1]).metadata())
    payload = np.random.default_rng(0).bytes(size[0] * size[1] * info.bits // 8)
    plugin = lytro.LytroF01RawFormat if camera is F01 else lytro.LytroIllumRawFormat
    theirs = plugin.rearrange_bits(np.frombuffer(payload, np.uint8).astype(np.uint16))
    assert np.array_equal(unpack(payload, info)[::7], np.rint(theirs[::7] * (2**info.bits - 1)))


def test_real_metadata(shared):
    documents = {path.name: parse_json(path.read_bytes()) for path in (shared / "data/lytro/metadata").glob("*.[jT]*")}
    infos = {
        "guitar": FrameInfo.parse(documents["f01_Guitar.metadata.json"], documents["f01_Guitar.private.json"]),
        "frame": FrameInfo.parse(documents["f01_IMG_0001__frame.json"]),
        "illum": FrameInfo.parse(
            documents["illum_Ankylosaurus.metadata.json"], documents["illum_Ankylosaurus.private.json"]
        ),
        "white": sidecar_info(documents["illum_lenslet_whiteimage.TXT"]),
        "white 15": sidecar_info(documents["illum_B5152102610_MOD_0015.TXT"]),
    }
    with pytest.raises(InputError, match="bitsPerPixel is 16"):  # its frame is the aberration image, not the sensor's
        sidecar_info(documents["illum_B5152102610_toy_merged.json"])
    assert [round(info.pitch, 2) for info in infos.values()][:4] == [10.0, 9.93, 14.29, 14.3]
    assert [info.camera for info in infos.values()] == ["F01"] * 2 + ["Illum"] * 3
    assert infos["illum"].serial == infos["white"].serial == "B5143909630"
    assert (infos["illum"].bayer, infos["illum"].gains) == (
        ("gr", "r", "b", "gb"),
        pytest.approx((1, 1.379, 1.148, 1), abs=1e-3),
    )
    assert (infos["frame"].bayer[0], infos["frame"].gains[0]) == ("b", pytest.approx(1.723, abs=1e-3))
    assert (infos["white"].taken.year, infos["white 15"].zoom_step) == (2014, -560)


@pytest.mark.parametrize("name", ["IMG_0001-stk.lfp", "exiftool_Lytro.lfp", "illum_demo.LFP"])
def test_real_containers_without_sensor_data(shared, name):
    path = shared / "data/lytro/no_sensor_data" / name
    real = Container(path)
    frame = find(real.contents, "frames.0.frame", "picture.frameArray.0.frame")
    sections = [real.read(name) for name in re.findall(r"sha1-\w{40}", str(real.contents)) if name in real]
    assert sections
    if "stk" not in name:
        assert FrameInfo.parse(frame.get("metadata") or parse_json(real.read(frame["metadataRef"]))).width in (
            3280,
            7728,
        )
    with pytest.raises(InputError, match="holds no light field"):
        lfsr_cli.load(path)


@pytest.mark.parametrize(
    ("processed", "capture"), [("IMG_1-stk.lfp", "IMG_1.lfp"), ("IMG_1.LFP", "IMG_1.LFR"), ("stack.lfp", "raw.lfp")]
)
def test_a_processed_file_names_its_sibling_and_a_search_passes_over_it(lfsr, processed, capture):
    Path(processed).write_bytes(TINY.capture(TINY.expose(), keep_sensor_data=False))
    Path(capture).write_bytes(CAPTURE)
    for name, data in TINY.but(serial="1").white_files(1).items():
        Path(name).write_bytes(data)
    assert f"use {capture} beside it" in only_error(lfsr("convert", processed, "-o", "out", code=1))
    lfsr("convert", ".", "-o", "out")
    assert [path.stem for path in Path("out").glob("*.npy")] == [Path(capture).stem]


def test_a_capture_is_known_by_its_content(tmp_path):
    (tmp_path / "renamed.png").write_bytes(CAPTURE)
    assert lfsr_cli.load(tmp_path / "renamed.png").grid == (9, 9)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a Lytro file"),
        (CAPTURE[:16], "cut short"),
        (CAPTURE[:5000], "cut short"),
        (CAPTURE[:-40], "cut short"),
        (CAPTURE[:900] + b"\x55\xaa" + CAPTURE[902:], "bad checksum"),
        (CAPTURE[:28] + b"\xff" * 4 + CAPTURE[32:], "damaged"),
        (container([section(b"[" * 10**5, b"M")]), "not JSON"),
        (TINY.but(width=10**6).capture(TINY.expose()), "image.width is 1000000"),
        (TINY.but(width=256).capture(TINY.expose()), "bytes of sensor data"),
    ],
    ids=range(9),
)
def test_damage_gets_one_line(lfsr, content, words):
    Path("a.lfr").write_bytes(content)
    assert words in only_error(lfsr("convert", "a.lfr", "-o", "a.npy", code=1))
    assert not Path("a.npy").exists()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "a.lfr"


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(-1800, 130), st.binary(max_size=6), st.integers(0, 6)), min_size=1, max_size=3))
def test_fuzzed_bytes_give_the_same_sensor_data_or_an_input_error(scratch, edits):
    content = bytearray(CAPTURE)
    for place, new, length in edits:
        content[place % len(content) : place % len(content) + length] = new
    scratch.write_bytes(content)
    try:
        payload = open_capture(scratch, Listings()).payload()
    except InputError:
        return
    assert payload == TINY.pack(TINY.expose())


def _leaves(tree):
    for key, value in tree.items():
        yield tree, key
        yield from _leaves(value) if isinstance(value, dict) else ()


@pytest.mark.parametrize(
    "value", [None, "x", [], {}, -1, 0, 1e308, float("nan"), 10**400, True, [[1]] * 9], ids=range(11)
)
def test_fuzzed_metadata_parses_or_gives_an_input_error(value):
    parsed = 0
    for index in range(len(list(_leaves(TINY.metadata())))):
        document = json.loads(as_json(TINY.metadata()))
        tree, key = list(_leaves(document))[index]
        tree[key] = value
        with contextlib.suppress(InputError):
            parsed += bool(FrameInfo.parse(document).exif())
    assert 0 < parsed < index
