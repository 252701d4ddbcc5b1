"""What a photograph says of itself is kept where photo tools see it, and its location goes nowhere else."""

import base64
import io
import json
import re
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from helpers import as_bytes, photograph
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

import lfsr_cli

PHOTO = as_bytes(photograph("coffee"))[40:88, 100:164]
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:exif="http://ns.adobe.com/exif/1.0/"
 xmlns:aux="http://ns.adobe.com/exif/1.0/aux/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"
 xmp:Rating="5" exif:GPSLatitude="48,51.5N"><aux:SerialNumber>SERIAL123</aux:SerialNumber></rdf:Description>
</rdf:RDF></x:xmpmeta>"""
WIDE_GAMUT = imagecodecs.cms_profile(
    "rgb", whitepoint=[0.3127, 0.329, 1], primaries=[0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1], gamma=2.2
)


def camera_tags(**more):
    tags = Image.Exif()
    tags.update({0x010F: "Maker", 0x013B: "Zoë".encode(), **{int(k, 16): v for k, v in more.items()}})
    tags[0x8825] = {1: "N", 2: (48.0, 51.0, 30.0)}
    tags[0x8769] = {0x9003: "2024:01:01 12:00:00", 0xA431: "SERIAL123", 0x927C: b"a note with SERIAL123"}
    return tags.tobytes()


def as_displayed(path):
    with Image.open(path) as image:
        profile, image = image.info.get("icc_profile"), ImageOps.exif_transpose(image)
        if profile:
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
        return np.array(image, float)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp"])
def test_everything_goes_inside_each_format_and_comes_out_again(lfsr, suffix):
    large_profile = WIDE_GAMUT + np.random.default_rng(0).bytes(300_000)
    Image.fromarray(PHOTO).save("a.jpg", exif=camera_tags(), xmp=XMP, dpi=(300, 200), icc_profile=large_profile)
    lfsr("upscale", "a.jpg", "-m", "bicubic", "-o", "b" + suffix)
    lfsr("convert", "b" + suffix, "-o", "c.jpg")
    for name in ("b" + suffix, "c.jpg"):
        with Image.open(name) as image:
            tags = image.getexif()
            assert (tags[0x010F], tags[0x013B].encode("latin-1").decode()) == ("Maker", "Zoë")
            assert tags.get_ifd(0x8825)[2] == (48, 51, 30)
            assert tags.get_ifd(0x8769)[0x9003] == "2024:01:01 12:00:00"
            assert b'xmp:Rating="5"' in image.info["xmp"]
            assert image.info["icc_profile"] == large_profile
            assert suffix == ".webp" or image.info["dpi"] == pytest.approx((300, 200), abs=0.01)
    assert not list(Path().glob("*.json"))


@pytest.mark.parametrize("name", ["b.npy", "b.h5", "b.mat"])
def test_arrays_keep_the_date_and_the_rating_but_no_location_or_serial_number(lfsr, name):
    Image.fromarray(PHOTO).save("a.jpg", exif=camera_tags(), xmp=XMP, dpi=(300, 300))
    lfsr("convert", "a.jpg", "-o", name)
    stored = b"".join(path.read_bytes() for path in Path().glob("b.*"))
    blocks = b"".join(map(base64.b64decode, re.findall(rb'"(?:exif|xmp)": "([^"]*)"', stored)))
    assert b"2024:01:01" in blocks
    assert not re.search(b"SERIAL123|Latitude", stored + blocks)
    lfsr("convert", name, "-o", "c.jpg")
    with Image.open("c.jpg") as image:
        assert (image.getexif().get_ifd(0x8825), image.info["dpi"]) == ({}, (300, 300))
        assert b'Rating="5"' in image.info["xmp"]


def test_info_says_when_a_file_has_a_location(lfsr):
    for name, options in (("exif", {"exif": camera_tags()}), ("xmp", {"xmp": XMP}), ("none", {})):
        Image.fromarray(PHOTO).save(f"{name}.jpg", **options)
    results = json.loads(lfsr("info", "exif.jpg", "xmp.jpg", "none.jpg", "--json").stdout)["results"]
    assert [facts["has_location"] for facts in results] == [True, True, False]
    assert lfsr("info", ".").stdout.count("location") == 2


@pytest.mark.parametrize("command", ["convert", "upscale -m bicubic"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_strip_leaves_nothing_and_looks_the_same(lfsr, command, suffix):
    Image.fromarray(PHOTO).save("a.jpg", exif=camera_tags(**{"112": 6}), xmp=XMP, icc_profile=WIDE_GAMUT)
    lfsr(*command.split(), "a.jpg", "-o", "kept.png")
    lfsr(*command.split(), "a.jpg", "-o", "bare" + suffix, "--strip")
    assert not re.search(b"Maker|SERIAL|xmpmeta|acsp|iCCP", Path("bare" + suffix).read_bytes())
    np.testing.assert_allclose(as_displayed("bare" + suffix), as_displayed("kept.png"), atol=2)
    assert np.abs(as_displayed("bare" + suffix) - np.rot90(Image.open("kept.png"), -1)).max() > 10


def test_a_picture_that_is_turned_upright_does_not_ask_in_xmp_to_be_turned_again(lfsr):
    Image.fromarray(PHOTO).save("a.jpg", exif=camera_tags(**{"112": 6}), xmp=XMP)
    lfsr("convert", "a.jpg", "-o", "b.tif")
    assert np.abs(as_displayed("b.tif") - as_displayed("a.jpg")).max() <= 1
    assert b'tiff:Orientation="1"' in Path("b.tif").read_bytes()


@pytest.mark.parametrize(
    ("name", "body", "grey"),
    [
        (b"gAMA", struct.pack(">I", 100_000), 188),
        (b"gAMA", struct.pack(">I", 45_455), 128),
        (b"cICP", bytes([1, 16, 0, 1]), 181),
    ],
    ids=["linear", "plain", "PQ"],
)
def test_a_pngs_colour_tags_are_kept_or_become_a_profile(lfsr, name, body, grey):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(name, body)
    Image.new("RGB", (16, 16), (128, 128, 128)).save("a.png", pnginfo=chunks)
    lfsr("convert", "a.png", "-o", "a.npy")
    lfsr("upscale", "a.npy", "-m", "bicubic", "-o", "b.png")
    assert name + body in Path("b.png").read_bytes()
    lfsr("convert", "a.png", "-o", "c.jpg")
    lfsr("convert", "a.png", "-o", "d.png", "--strip")
    assert [as_displayed(path).mean() for path in ("c.jpg", "d.png")] == pytest.approx([grey, grey], abs=1.5)


def test_broken_or_oversized_metadata_costs_no_picture(lfsr):
    Image.fromarray(PHOTO).save("broken.jpg", exif=b"Exif\0\0MM\0*\xff\xff", xmp=b"<not xml", icc_profile=b"junk" * 40)
    Image.fromarray(PHOTO).save("large.webp", xmp=XMP + b" " * 100_000)
    for options in (["-f", "tiff"], ["-f", "jpeg"], ["--strip", "-f", "png"], ["--to", "h5"]):
        lfsr("convert", "broken.jpg", "large.webp", "-o", "out", *options)
    assert b'Rating="5"' in lfsr_cli.load("out/large.jpg").metadata.xmp
