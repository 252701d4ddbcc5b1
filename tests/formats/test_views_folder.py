import numpy as np
import pytest
from helpers import as_bytes, scene, write_picture, write_views

import lfsr_cli
from lfsr_cli.errors import InputError


@pytest.mark.parametrize(
    ("grid", "name"),
    [
        ((9, 9), lambda u, v: f"input_Cam{9 * u + v:03}.png"),
        ((3, 4), lambda u, v: f"view_{u + 1:02}_{v + 1:02}.png"),
        ((3, 4), lambda u, v: f"View_{u}_{v}.BMP"),
        ((2, 3), lambda u, v: f"2067_{u + 1:02}_{v + 1:02}.png"),
        ((14, 14), lambda u, v: f"{u + 1}_{v + 1}.bmp"),
        ((9, 9), lambda u, v: f"{u + 3}_{v + 3}.png"),
        ((9, 9), lambda u, v: f"{u + 1}{v + 1}.bmp"),
        ((5, 5), lambda u, v: f"{u}{v}.png"),
        ((3, 3), lambda u, v: f"IMG_0001_{3 * u + v + 1:03}_{u + 1:02}_{v + 1:02}.png"),
        ((3, 3), lambda u, v: f"out_{u:02}_{v:02}_{-859.7 + 700 * u:f}_{1022.8 - v:f}_.png"),
        ((3, 2), lambda u, v: f"{u:03}_{v:03}.ppm"),
        ((5, 5), lambda u, v: f"img-{5 * u + v + 1:02}.png"),
        ((4, 4), lambda u, v: f"lowtoys{4 * u + v + 1}.tif"),
        ((5, 5), lambda u, v: f"input_Cam{9 * (u + 2) + v + 2:03}.png"),
        ((1, 5), lambda u, v: f"view_01_{v + 1:02}.png"),
        ((4, 1), lambda u, v: f"view_{u + 1:02}_01.png"),
        ((4, 4), lambda u, v: f"toy.{u}.{v}.tif"),
        ((2, 2), lambda u, v: f"[光場 é] {u}-{v}.png"),
    ],
)
def test_naming_schemes_among_strays(tmp_path, grid, name):
    views = as_bytes(scene(grid, (24, 32)))
    write_views(tmp_path, views, name)
    write_picture(tmp_path / "thumbnail.png", views[0, 0, :8])
    write_picture(tmp_path / "mask_planes_lowres.png", views[0, 0])
    for stray in ("notes.txt", ".DS_Store", "Thumbs.db", "._" + name(0, 0)):
        (tmp_path / stray).write_text("stray")
    assert np.array_equal(lfsr_cli.load(tmp_path).data, views)


def test_real_folders(shared):
    grids = {
        "hci_cotton": (9, 9),
        "illum_indices_from_3": (9, 9),
        "illum_two_digit_names": (9, 9),
        "rows_reversed": (5, 5),
    }
    assert {name: lfsr_cli.load(shared / "data/forms" / name).grid for name in grids} == grids


@pytest.mark.parametrize(
    ("name", "missing"),
    [(lambda u, v: f"{u}_{v}.png", "row 1 column 2"), (lambda u, v: f"input_Cam{3 * u + v:03}.png", "number 5")],
)
def test_missing_views_are_named(tmp_path, name, missing):
    write_views(tmp_path, as_bytes(scene((3, 3))), name)
    (tmp_path / name(1, 2)).unlink()
    with pytest.raises(InputError, match=f"missing: {missing}$"):
        lfsr_cli.load(tmp_path)


@pytest.mark.parametrize("grid", [(2, 3), (3, 2), (4, 6), (1, 9), (1, 25), (16, 1)])
def test_the_parallax_gives_the_grid_of_running_numbers(tmp_path, grid):
    views = as_bytes(scene(grid))
    write_views(tmp_path, views, lambda u, v: f"Frame_{grid[1] * u + v:03}.png")
    assert np.array_equal(lfsr_cli.load(tmp_path).data, views)
    assert lfsr_cli.load(tmp_path, grid=grid[::-1]).grid == grid[::-1]


def test_two_light_fields_in_one_folder_are_refused(tmp_path):
    views = as_bytes(scene((2, 2)))
    for number in (1, 2):
        write_views(tmp_path / "numbered", views, lambda u, v, n=number: f"scene{n}_{u}_{v}.png")
        write_views(tmp_path / "named", views, lambda u, v, n=number: f"{'ab'[n - 1]}_{u}_{v}.png")
    for folder in ("numbered", "named"):
        with pytest.raises(InputError, match="folder of its own"):
            lfsr_cli.load(tmp_path / folder)


def test_a_view_of_another_size_or_a_broken_one_is_named(tmp_path):
    views = as_bytes(scene((2, 2)))
    write_views(tmp_path, views)
    write_picture(tmp_path / "view_1_0.png", views[1, 0, 1:])
    with pytest.raises(InputError, match=r"view_1_0\.png is 64x47 pixels but view_0_0\.png is 64x48"):
        lfsr_cli.load(tmp_path)
    (tmp_path / "view_1_0.png").write_bytes((tmp_path / "view_0_0.png").read_bytes()[:500])
    with pytest.raises(InputError, match=r"view_1_0\.png: cannot be read"):
        lfsr_cli.load(tmp_path)


def test_views_that_an_optimiser_saved_smaller_are_widened(tmp_path):
    views = (scene((2, 2)) * 65535).astype(np.uint16)
    views[0, 0] = 3 * 257
    write_views(tmp_path, views)
    write_picture(tmp_path / "view_0_0.png", np.full((48, 64, 1), 3, np.uint8))
    light_field = lfsr_cli.load(tmp_path)
    assert np.array_equal(light_field.data, views)
    assert light_field.white == 65535


def test_ten_bit_ppm_is_stretched_to_its_white(tmp_path):
    (tmp_path / "a.ppm").write_bytes(b"P6\n# 9 9\n2 1\n1023\n" + np.array([1023, 0, 512, 1, 2, 3], ">u2").tobytes())
    assert lfsr_cli.load(tmp_path / "a.ppm").data[0, 0, 0, 0].tolist() == [65535, 0, 32800]
