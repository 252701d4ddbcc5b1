import csv
import hashlib
import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from helpers import as_bytes, only_error, reduced, scene, write_picture, write_views

import lfsr_cli
from lfsr_cli.evaluation.options import Degradation
from lfsr_cli.evaluation.scenes import make_scene
from lfsr_cli.imaging.colour import grey, studio_luma
from lfsr_cli.models.catalogue import shipped_path
from lfsr_cli.upscaling.published_loop import run_published_loop

TRUTH = scene((5, 5), (32, 48))


def report(lfsr, *arguments, **options):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(lfsr("evaluate", *arguments, "--json", **options).stdout, parse_constant=refuse)


def scores(document, key="psnr"):
    return {row["model"]: row[key] for row in document["results"]}


@pytest.mark.parametrize(("name", "scale"), [("bicycle_crop.mat", 2), ("bicycle_crop_4x.h5", 4)])
def test_basiclfsrs_own_figures(shared, name, scale):
    folder = shared / "data/basiclfsr"
    expected = json.loads((folder / "expected.json").read_text())[f"m2mt_x{scale}"]
    row = lfsr_cli.evaluate(folder / name, models=shared / f"weights/m2mt_x{scale}.pth")["results"][1]
    assert row["psnr"] == pytest.approx(expected["psnr"], abs=0.002)
    assert row["ssim"] == pytest.approx(expected["ssim_range_2"], abs=1e-4)


def test_the_reduction_is_basiclfsrs(shared):
    folder = shared / "data/basiclfsr"
    ours = make_scene(lfsr_cli.load(folder / "bicycle_crop.mat"), "", "", 4, Degradation()).small_luma
    assert np.abs(ours - lfsr_cli.load(folder / "bicycle_crop_4x.h5", variable="Lr_SAI_y").data[..., 0]).max() < 1e-6


def test_set5(shared):
    assert lfsr_cli.evaluate(shared / "data/test/Set5")["overall"][1]["psnr"] == pytest.approx(37.84, abs=0.02)


@pytest.mark.parametrize("size", [(3, 18), (32, 33)])
def test_the_published_loop_keeps_the_middle_of_mirrored_patches(size):
    luma, patches = np.random.default_rng(0).random((2, 2, *size), np.float32), []

    def network(patch):
        patches.extend(patch)
        return patch.repeat_interleave(2, 3).repeat_interleave(2, 4)

    assert np.array_equal(run_published_loop(network, luma, 2, batch=4), luma.repeat(2, 2).repeat(2, 3))
    assert len(patches) == -(-size[0] // 16) * -(-size[1] // 16)
    assert torch.equal(patches[0][..., 7], patches[0][..., 8])


def test_scenes_sets_and_the_whole(lfsr):
    for name, views in (
        ("EPFL/test/a", scene((9, 9), (34, 50))),
        ("EPFL/test/b", 0.5 * TRUTH),
        ("HCI/test/c", TRUTH[::-1, ::-1]),
    ):
        lfsr_cli.save(views, f"sets/{name}.mat")
    Path("sets/HCI/test/broken.mat").touch()
    document = report(lfsr, "sets", "-m", "bicubic", "-s", 4, code=1)
    a, b, c = document["results"]
    assert (a["set"], a["scene"], np.shape(a["psnr_per_view"])) == ("EPFL", "a", (5, 5))
    assert a["psnr"] == pytest.approx(np.mean(a["psnr_per_view"]))
    assert (b["psnr"], a["psnr"]) == pytest.approx((c["psnr"] + 6.0206, c["psnr"]), abs=1.0)
    assert document["overall"][0]["psnr"] == pytest.approx(((a["psnr"] + b["psnr"]) / 2 + c["psnr"]) / 2)
    assert a["ssim"] > a["ssim_range_1"]
    assert "broken.mat" in document["errors"][0]


def test_the_default_compares_m2mt_with_bicubic_and_records_the_run(lfsr):
    np.save("a.npy", TRUTH[:, :, :, :32])
    document = report(lfsr, "a.npy", "--consistency")
    assert scores(document)["m2mt"] > scores(document)["bicubic"] + 4
    assert scores(document, "consistency")["m2mt"] < scores(document, "consistency")["bicubic"]
    assert (document["protocol"], document["precision"], document["scale"]) == ("basiclfsr", "fp32", 2)
    assert document["weights_sha256"]["m2mt"] == hashlib.sha256(shipped_path("m2mt", 2).read_bytes()).hexdigest()


def test_the_upscale_protocol_scores_what_upscale_writes(lfsr):
    np.save("a.npy", truth := TRUTH[1:4, :4, :24, :28])
    np.save("small.npy", reduced(truth))
    lfsr("upscale", "small.npy", "-o", "big.npy", "--tta")
    found = scores(report(lfsr, "a.npy", "--protocol", "upscale", "-m", "auto", "--tta", "--pred", "big.npy"))
    assert found["auto+tta"] == pytest.approx(found["big.npy"], abs=0.02)
    assert found["auto+tta"] > scores(report(lfsr, "a.npy", "--protocol", "upscale", "-m", "auto"))["auto"]


def test_basiclfsr_h5_gives_its_own_reduction_and_scale(lfsr):
    def mosaic(luma):
        return np.block([list(row) for row in luma]).T

    with h5py.File("a.h5", "w") as file:
        file.update(Hr_SAI_y=mosaic(studio_luma(TRUTH)), Lr_SAI_y=mosaic(studio_luma(reduced(TRUTH, 4)) + 0.1))
    np.save("a.npy", TRUTH)
    assert scores(report(lfsr, "a.h5", "-m", "bicubic"))["bicubic"] < 20
    at_2x = [scores(report(lfsr, name, "-m", "bicubic", "-s", 2))["bicubic"] for name in ("a.h5", "a.npy")]
    assert at_2x[0] == pytest.approx(at_2x[1], abs=1e-4)


def test_blur_and_noise_are_seeded():
    def score(**options):
        return lfsr_cli.evaluate(TRUTH, models="bicubic", **options)["results"][0]["psnr"]

    assert score(noise=5, seed=1) == score(noise=5, seed=1) != score(noise=5, seed=2)
    assert score() > score(noise=5) > score(noise=5, blur=1.5)


def test_predictions_are_found_by_name_and_may_be_perfect(lfsr):
    for name, views in (("a", as_bytes(TRUTH)), ("b", as_bytes(TRUTH)[::-1, ::-1])):
        lfsr_cli.save(views, f"truth/{name}.npy")
        write_views(f"theirs/Real/{name}", views, lambda u, v: f"View_{u}_{v}.bmp")
        lfsr_cli.save(studio_luma(views / 255), f"luma/{name}.npy")
        lfsr_cli.save(grey(views / 255) + 0.01, f"grey/{name}.npy")
    overall = report(lfsr, "truth", "--pred", "theirs", "--pred", "luma", "--pred", "grey")["overall"]
    assert [row["model"] for row in overall] == ["bicubic", "theirs", "luma", "grey"]
    assert [row["psnr"] for row in overall[1:]] == pytest.approx([140, 140, 41.32], abs=0.01)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("a.npy --pred small.npy", 1, "24x16 pixels, but the truth has 5x5 views of 48x32"),
        ("a.npy -m m2mt_x4.safetensors -s 2", 2, "enlarges 4x"),
        ("a.npy -m theirs.pth", 1, "--model-file"),
        ("a.npy -m trap.pth", 1, "plain tensors"),
        ("a.npy -m auto", 2, "--protocol upscale"),
        ("a.npy --views 3", 1, "--protocol upscale"),
        ("a.npy --protocol other", 2, "basiclfsr or upscale"),
        ("a.npy -o report.doc", 2, ".html"),
        ("a.png -m m2mt", 1, "spbp-l"),
    ],
)
def test_refusals(lfsr, outside_model, arguments, code, words):
    np.save("a.npy", TRUTH)
    np.save("small.npy", reduced(TRUTH))
    write_picture("a.png", as_bytes(TRUTH[0, 0]))
    torch.save({"state_dict": Trap()}, "trap.pth")
    Path("m2mt_x4.safetensors").write_bytes(shipped_path("m2mt", 4).read_bytes())
    assert words in only_error(lfsr("evaluate", *arguments.split(), code=code))
    assert not Path("sprung").exists()


def test_an_outside_network_runs_in_every_command(lfsr, outside_model):
    np.save("a.npy", TRUTH)
    found = list(scores(report(lfsr, "a.npy", *outside_model, "--tta")).values())
    assert 0.01 < found[0] - found[1] < 3
    lfsr("upscale", "a.npy", "-o", "b.npy", *outside_model)
    assert 0.005 < (np.load("b.npy") - lfsr_cli.upscale(TRUTH, model="bicubic").data).mean() < 0.02
    (cost,) = json.loads(lfsr("bench", *outside_model, "--json", "--repeats", 1).stdout)["results"]
    assert (cost["parameters"], cost["gmacs"]) == (40, pytest.approx(36 * 25 * 1024 / 1e9))
    shares = json.loads(lfsr("attribute", "a.npy", "-o", "a.png", *outside_model, "--json").stdout)["share_per_view"]
    assert shares[2][2] == 1 == np.sum(shares)


def test_a_broken_model_file_is_one_line(lfsr, outside_model):
    Path("broken.py").write_text("import a_missing_package")
    np.save("a.npy", TRUTH)
    assert "a_missing_package" in only_error(
        lfsr("evaluate", "a.npy", "--model-file", "broken.py", *outside_model[2:], code=1)
    )


def test_reports_keep_names_as_text_and_record_the_run(lfsr):
    markup, bar = ("&lt;", "") if os.name == "nt" else ("<img src=x>", "|")  # Windows allows no <, > or | in a name.
    name = f"=1+1 {markup} $a_b$ 50% {bar} [bold]"
    lfsr_cli.save(TRUTH, f"{name}/{name}.npy")
    result = lfsr("evaluate", name, "-m", "spbp-s", "-o", "out")
    assert name in result.stdout
    assert "PSNR of each view" in result.stdout
    texts = {path.suffix: path.read_text("utf-8") for path in Path("out").glob("report.*")}
    digest = json.loads(texts[".json"])["weights_sha256"]["spbp-s"]
    assert [all(word in text for word in (digest, "basiclfsr", "cpu", "fp32")) for text in texts.values()] == [True] * 5
    rows = list(csv.DictReader(texts[".csv"].splitlines()))
    assert (len(rows), rows[0]["scene"]) == (2 * 25 + 6, "'" + name)
    assert f" {markup} " not in texts[".html"] + texts[".md"]
    assert texts[".html"].count('src="data:image') == 9
    assert r"\$a\_b\$ 50\% " + (bar and r"\textbar{}") in texts[".tex"]
    assert len(list(Path("out").glob("views_1_*.png"))) == 1
    assert "--overwrite" in only_error(lfsr("evaluate", name, "-m", "bicubic", "-o", "out", code=1))


@pytest.mark.parametrize("order", [1, -1])
def test_the_default_model_is_chosen_for_each_scene(lfsr, order):
    write_picture("a.png", as_bytes(TRUTH[0, 0]))
    np.save("b.npy", TRUTH[:, :, :16, :16])
    document = report(lfsr, *["a.png", "b.npy"][::order], "-o", "out")
    assert {row["model"]: row["scene"] for row in document["results"]} == {
        "bicubic (single images)": "a",
        "spbp-l": "a",
        "bicubic": "b",
        "m2mt": "b",
    }
    assert {row["model"]: row["psnr"] for row in document["overall"]} == scores(document)
    assert Path("out/report.html").read_text().count("<h2>") == 2


def test_the_scores_are_printed_even_if_a_report_cannot_be_written(lfsr):
    np.save("a.npy", TRUTH)
    result = lfsr("evaluate", "a.npy", "-m", "bicubic", "-o", "a.npy/report.csv", code=1)
    assert "PSNR" in result.stdout
    assert "report.csv" in only_error(result)
