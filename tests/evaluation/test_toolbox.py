"""What a researcher brings from BasicLFSR, and takes back to it."""

import argparse
import collections
import importlib.util
import json
import zipfile
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from helpers import ROOT, as_bytes, only_error, reduced, scene, write_picture, write_views
from torch import nn

import lfsr_cli
from lfsr_cli import toolkit
from lfsr_cli.imaging.colour import grey, studio_luma, to_ycbcr
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.models.counting import count
from lfsr_cli.models.external import as_network

TINY = ROOT / "examples/own_network/TinyNet.py"
TRUTH = scene(size=(48, 80))
QUICK = ["--steps", 2, "--patch", 6, "--batch", 1, "--reports", 1]
PLUS = """
import torch

class get_model(torch.nn.Module):
    def __init__(self, args):
        super().__init__()
        self.scale = args.scale_factor
        self.per_view = torch.nn.Parameter(torch.ones(args.angRes_in, args.angRes_in, 1, 1))
        self.unused = torch.nn.Linear(16, 16)
        self.norm = torch.nn.BatchNorm2d(3)
        self.up = torch.nn.Conv2d(3, 3 * self.scale**2, 3, padding=1)

    def forward(self, lr, info=None):
        b, c, u, v, h, w = lr.shape
        views = (lr * self.per_view).permute(0, 2, 3, 1, 4, 5).reshape(-1, 3, h, w)
        large = torch.nn.functional.interpolate(views, scale_factor=self.scale, mode="bicubic")
        large = large + 0.02 * torch.pixel_shuffle(self.up(self.norm(views)), self.scale)
        return {"SR": large.view(b, u, v, 3, *large.shape[2:]).permute(0, 3, 1, 2, 4, 5)}
"""


def as_the_toolbox_builds(file, scale, views=5):
    module = importlib.util.module_from_spec(spec := importlib.util.spec_from_file_location("net", file))
    spec.loader.exec_module(module)
    return module.get_model(argparse.Namespace(angRes_in=views, scale_factor=scale))


@pytest.fixture
def tiny(lfsr):
    torch.save(as_the_toolbox_builds(TINY, 2).state_dict(), "tiny.pth")
    return {"model_file": TINY, "models": "tiny.pth"}


def psnr_of(report, row=-1):
    return report["overall"][row]["psnr"]


@pytest.mark.parametrize(
    ("style", "views", "preset"), [("mosaic", 5, "basiclfsr"), ("mosaic", 2, "photo"), ("plus", 3, "m2mt")]
)
def test_a_model_file_trains_and_upscales_as_it_scores(lfsr, style, views, preset):
    Path("net.py").write_text(PLUS if style == "plus" else TINY.read_text())
    truth = 0.1 + 0.3 * scene(
        (views, views), (48, 80), disparity=4
    )  # It is dim and far from focus, which no guard may mend.
    lfsr_cli.save(truth, "data/a.mat")
    common = ["--model-file", "net.py", "--preset", preset, *QUICK, "--rate", 0.01]
    lfsr("train", "data", *common, "--angular", views, "-o", "run")
    saved = torch.load("run/last.pth")
    as_the_toolbox_builds("net.py", 2, views).load_state_dict(saved["state_dict"])
    assert saved["epoch"] == 0
    assert "resuming" in lfsr("train", "data", *common, "--angular", views, "-o", "run").stderr
    lfsr("train", "data", *common, "--from", "run/last.pth", "-o", "tuned")
    tuned = torch.load("tuned/last.pth")["state_dict"]
    assert any(not torch.equal(tuned[key], tensor) for key, tensor in saved["state_dict"].items())

    large = lfsr_cli.upscale(reduced(truth), model="tuned/last.pth", model_file="net.py")
    report = lfsr_cli.evaluate("data", models="tuned/last.pth", model_file="net.py", pred=large, save="saved")
    assert abs(psnr_of(report, 1) - psnr_of(report, 0)) > 0.04
    assert psnr_of(report) == pytest.approx(psnr_of(report, 1), abs=0.01)
    again = lfsr_cli.evaluate("data", pred="saved/tuned_last.pth")
    assert psnr_of(again) == pytest.approx(psnr_of(report, 1), abs=1e-4)


def test_samples_for_a_network_of_colour_have_the_scenes_colours(lfsr):
    from lfsr_cli.formats.reading import Reader
    from lfsr_cli.training.batches import Batches
    from lfsr_cli.training.corpus import load_corpus
    from lfsr_cli.training.options import TrainOptions

    np.save("a.npy", TRUTH)
    recipe, corpus = (
        TrainOptions(preset="basiclfsr", patch=8).recipe,
        load_corpus([Path("a.npy")], Reader(), in_colour=True),
    )
    colours, luma = (Batches(corpus, recipe, 2, 0, in_colour=each)[0][1].numpy() for each in (True, False))
    np.testing.assert_allclose(studio_luma(np.moveaxis(colours, 3, -1)), luma, atol=1e-3)
    assert (colours[:, :, :, 0] - colours[:, :, :, 2]).mean() > 0.1


def test_checkpoints_load_as_people_save_them(tiny):
    state, expected = torch.load("tiny.pth"), psnr_of(lfsr_cli.evaluate(TRUTH, **tiny))
    extras = {"psnr": np.float64(31.2), "curve": np.arange(3), "args": argparse.Namespace(out=Path("log"), lr=1e-4)}
    extras["counts"] = collections.defaultdict(list, a=[1])
    stray = {"total_ops": torch.zeros(1), "mix.total_params": torch.zeros(1)}
    for prefix in ("module._orig_mod.", "net."):
        torch.save({"model": {prefix + key: value for key, value in (state | stray).items()}, **extras}, "tiny.pth")
        assert psnr_of(lfsr_cli.evaluate(TRUTH, **tiny)) == expected


def test_a_mismatch_names_the_keys_and_cuda_is_named(lfsr, tiny):
    np.save("a.npy", TRUTH)
    state = torch.load("tiny.pth")
    state["extra.weight"], state["mix.bias"] = state.pop("enter.bias"), torch.zeros(3)
    torch.save(state, "other.pth")
    line = only_error(lfsr("evaluate", "a.npy", "--model-file", TINY, "-m", "other.pth", code=1))
    assert all(words in line for words in ("lacks enter.bias", "unknown extra.weight", "mix.bias ((3,), not (16,))"))
    if not torch.cuda.is_available():
        Path("gpu.py").write_text(TINY.read_text().replace("x = self.enter(", "x = self.enter.cuda()("))
        assert "insists on CUDA at line 2" in only_error(
            lfsr("evaluate", "a.npy", "--model-file", "gpu.py", "-m", "tiny.pth", code=1)
        )


def test_the_toolboxs_results_are_scored(lfsr):
    for set_name, views in (("EPFL", TRUTH), ("HCI", np.full_like(TRUTH, 0.4))):
        lfsr_cli.save(as_bytes(views), f"sets/{set_name}/test/Toy_2.v1.mat")
        write_views(f"results/{set_name}/Toy_2/views", as_bytes(views), lambda u, v: f"Toy_2_{u}_{v}.bmp")
        write_picture(f"results/{set_name}/Toy_2/Toy_2_CenterView.bmp", as_bytes(views[2, 2]))
    assert psnr_of(lfsr_cli.evaluate("sets", pred="results")) == 140


def test_convert_writes_the_toolboxs_files_and_keeps_test_scenes_out_of_training(lfsr):
    lfsr_cli.save(scene((7, 7), (98, 66)), "sets/EPFL/test/a.mat")
    lfsr_cli.save(scene(size=(98, 66)), "sets/EPFL/training/b.mat")
    for purpose in ("test", "training"):
        lfsr("convert", "sets", "-r", "--to", f"basiclfsr-{purpose}", "-s", 2, "-o", purpose)
    assert [path.name for path in Path("test/SR_5x5_2x/EPFL").iterdir()] == ["a.h5"]
    assert sorted(path.name for path in Path("training/SR_5x5_2x/EPFL").iterdir()) == ["b_000001.h5", "b_000002.h5"]
    with h5py.File("training/SR_5x5_2x/EPFL/b_000002.h5") as file:
        assert (file["Lr_SAI_y"].shape, file["Lr_SAI_y"].dtype) == ((160, 160), np.float32)
        np.testing.assert_allclose(
            file["Hr_SAI_y"][()].T[64:128, :64], studio_luma(scene(size=(98, 66)))[1, 0, 32:96, :64], atol=1e-6
        )
    both = [psnr_of(lfsr_cli.evaluate(truth, 2, "bicubic")) for truth in ("test", "sets/EPFL/test")]
    assert both[0] == pytest.approx(both[1], abs=1e-4)
    np.testing.assert_allclose(
        lfsr_cli.load("test/SR_5x5_2x/EPFL/a.h5").data, reduced(scene(size=(98, 66))[:, :, :96, :64]), atol=1e-4
    )
    assert "upscale" in only_error(lfsr("convert", "sets", "-s", 2, "-o", "other", code=2))


def test_our_test_file_is_the_toolboxs_own(lfsr, shared):
    lfsr("convert", shared / "data/basiclfsr/bicycle_crop.mat", "--to", "basiclfsr-test", "-o", "a.h5")
    with h5py.File("a.h5") as ours, h5py.File(shared / "data/basiclfsr/bicycle_crop_4x.h5") as theirs:
        assert ours.keys() == theirs.keys()
        for key in theirs:
            np.testing.assert_allclose(ours[key], theirs[key], atol=1e-6)


def write_for_inference(path, views):
    def mosaic(planes):
        return np.concatenate([np.concatenate(row, 1) for row in planes]).T.astype(np.float32)

    small = to_ycbcr(views.astype(float))
    large = matlab_resize(small, 4)
    Path(path).parent.mkdir(parents=True)
    with h5py.File(path, "w") as file:
        file.update(Lr_SAI_y=mosaic(small[..., 0]), Hr_SAI_y=mosaic(large[..., 0]), Sr_SAI_cbcr=mosaic(large[..., 1:]))


def test_a_submission_has_colour_and_a_placeholder_is_never_scored(lfsr):
    small = reduced(TRUTH, 4)
    write_for_inference("data/NTIRE_Val_Real/one.h5", small)
    lfsr_cli.save(small[::-1, ::-1], "data/NTIRE_Val_Synth/inference/two.mat")
    assert "holds no truth" in only_error(lfsr("evaluate", "data/NTIRE_Val_Real", "-m", "bicubic", code=1))
    assert "rules out" in lfsr("submit", "data", "-m", "bicubic", "-o", "a.zip").stderr
    with zipfile.ZipFile("a.zip") as archive:
        assert set(archive.namelist()) == {
            f"{folder}/View_{u}_{v}.bmp" for folder in ("Real/one", "Synth/two") for u, v in np.ndindex(5, 5)
        }
        picture = cv2.imdecode(np.frombuffer(archive.read("Real/one/View_0_3.bmp"), np.uint8), cv2.IMREAD_UNCHANGED)
    np.testing.assert_allclose(picture[..., ::-1], 255 * lfsr_cli.upscale(small, 4, "bicubic").data[0, 3], atol=0.6)
    np.save("lone.npy", small)
    assert "Real or Synth" in only_error(lfsr("submit", Path("lone.npy"), "-m", "bicubic", "-o", "b.zip", code=2))


class Everything(nn.Module):
    """It has each kind of operation that fvcore counts, and attention written in four ways."""

    def __init__(self):
        super().__init__()
        self.first = nn.Conv3d(1, 8, (1, 3, 3), padding=(0, 1, 1))
        self.norms = nn.Sequential(nn.BatchNorm2d(8), nn.GroupNorm(2, 8), nn.InstanceNorm2d(8))
        self.norm, self.attention = nn.LayerNorm(8), nn.MultiheadAttention(8, 2, batch_first=True)
        self.last = nn.ConvTranspose2d(8, 2, 2, 2, groups=2)

    def forward(self, mosaic, info=None):
        x = self.norms(self.first(mosaic[:, None])[:, :, 0])
        x = x * F.adaptive_avg_pool2d(x, 1) + F.interpolate(x[..., ::2, ::2], scale_factor=2, mode="bilinear")
        t = self.norm(x[0].permute(1, 2, 0))
        t = t + self.attention(t, t, t, need_weights=False)[0] + self.attention(t, t, t)[0]
        t = t + (t @ t.mT).softmax(-1) @ t + F.scaled_dot_product_attention(t, t, t)
        t = t + torch.einsum("bij,bjc->bic", torch.einsum("bic,bjc->bij", t, t), t)
        return self.last(t.permute(2, 0, 1)[None])[:, :1] + F.interpolate(mosaic, scale_factor=2)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("build", [Everything, lambda: as_the_toolbox_builds(TINY, 4)], ids=["everything", "example"])
def test_our_count_is_fvcores(monkeypatch, build):
    # fvcore scripts its losses when it is imported, and torch no longer has that function.
    monkeypatch.setattr(torch.jit, "script", lambda function: function, raising=False)
    from fvcore.nn import FlopCountAnalysis

    module = build().eval()
    counts = count(as_network(module, None))
    assert counts.fvcore == pytest.approx(FlopCountAnalysis(module, torch.rand(1, 1, 160, 160)).total(), rel=1e-4)
    assert counts.full > 1.05 * counts.fvcore


def test_bench_counts_a_model_file_alone_and_names_the_precision_that_ran(lfsr):
    (cost,) = json.loads(lfsr("bench", "--model-file", TINY, "-s", 4, "--count-only", "--json").stdout)["results"]
    assert cost["parameters"] == 5904 and cost["gmacs"] > cost["gmacs_fvcore"] > 0 and "seconds" not in cost
    assert (
        "in fp32" in lfsr("bench", "--model-file", TINY, "--precision", "int16", "--repeats", 1, "--size", "8x8").stdout
    )


def test_tables_and_figures_for_a_paper(lfsr, tiny):
    np.save("a.npy", TRUTH)
    np.save("good.npy", TRUTH + np.float32(0.002))
    Path("broken.npy").touch()
    models = [
        "--model-file",
        TINY,
        "-m",
        "tiny.pth",
        "-m",
        "matlab-bicubic",
        "-m",
        "spbp-s",
        "--label",
        "Ours_1",
        "--label",
        "S",
    ]
    outputs = [word for name in ("t.tex", "f.png", "r.html") for word in ("-o", name)]
    more = ["--costs", "--consistency", "--crop", "a=8,4,30", "--crop", "a=40,10,20"]
    lfsr("evaluate", "a.npy", "broken.npy", *models, *more, *outputs, code=1)
    rows = {line.split(" & ")[0]: line for line in Path("t.tex").read_text().splitlines() if " & " in line}
    assert list(rows) == ["model", "bicubic", "matlab-bicubic", r"Ours\_1", "S"]
    assert rows["S"].count(r"\textbf") == 2 and rows["bicubic"].count(r"\underline") == 2 and "& 0.024 &" in rows["S"]
    page = Path("r.html").read_text()
    assert all(words in page for words in ("broken.npy", "left out of every mean", "the best", "8,4,30", "40,10,20"))
    assert (np.ptp(cv2.imread("f.png"), axis=2) > 40).mean() > 0.2
    for wrong, cause, code in (
        ("--crop b=1,1,9", "not among", 2),
        ("--crop 70,0,20", "outside", 1),
        ("--label bicubic", "of its own", 2),
    ):
        assert cause in only_error(lfsr("evaluate", "a.npy", "-m", "spbp-s", *wrong.split(), code=code))


def test_saved_predictions_replace_only_their_own(lfsr):
    np.save("a.npy", TRUTH)
    arguments = ["evaluate", "a.npy", "-m", "spbp-s", "--save"]
    lfsr(*arguments, "saved")
    assert "--overwrite" in only_error(lfsr(*arguments, "saved", code=1))
    Path("saved/notes.npy").write_text("mine")
    lfsr(*arguments, "saved", "--overwrite")
    assert Path("saved/notes.npy").read_text() == "mine"
    assert "no record" in only_error(lfsr(*arguments, ".", "--overwrite", code=1))


def test_consistency_is_blind_to_the_brightness_of_views():
    gains = np.random.default_rng(0).uniform(0.97, 1.03, (5, 5, 1, 1, 1)).astype(np.float32)
    for truth, prediction in ((TRUTH, gains * TRUTH), (gains * TRUTH, TRUTH)):
        bicubic, unequal = lfsr_cli.evaluate(truth, 4, pred=prediction, consistency=True)["overall"]
        assert unequal["consistency"] < 0.02 * bicubic["consistency"]


def test_python_takes_modules_tensors_and_arrays(tiny):
    module = as_the_toolbox_builds(TINY, 2)
    module.load_state_dict(torch.load("tiny.pth"))
    luma = torch.from_numpy(studio_luma(TRUTH))
    report = lfsr_cli.evaluate(
        [torch.from_numpy(TRUTH), TRUTH[::-1, ::-1]],
        models=[module, "tiny.pth"],
        model_file=TINY,
        pred=[[luma, grey(TRUTH)[::-1, ::-1]], {"scene 1": TRUTH, "scene 2": TRUTH[::-1, ::-1]}],
        labels="in memory",
    )
    scores = {row["model"]: row["psnr"] for row in report["overall"]}
    assert list(scores) == ["bicubic", "in memory", "tiny.pth", "prediction 1", "prediction 2"]
    assert scores["in memory"] == scores["tiny.pth"] and min(scores["prediction 1"], scores["prediction 2"]) > 130
    assert module.training and next(module.parameters()).requires_grad


def test_the_toolkit_gives_evaluates_own_figures():
    truth = toolkit.luma(lfsr_cli.LightField.from_array(TRUTH[:, :, :16, :16]))
    network = toolkit.load_network("m2mt", 2)
    large = toolkit.enlarge_in_patches(network, toolkit.matlab_resize(torch.from_numpy(truth), 0.5), 2)
    row = lfsr_cli.evaluate(TRUTH[:, :, :16, :16], models=network)["results"][1]
    assert toolkit.psnr(large, truth).mean() == pytest.approx(row["psnr"], abs=0.01)
    assert toolkit.ssim(large, truth).mean() == pytest.approx(row["ssim"], abs=1e-4)
    small, sharp = next(iter(torch.utils.data.DataLoader(toolkit.TrainingPatches(patch=6, views=3, length=4), 2)))
    assert (small.shape, sharp.shape) == ((2, 3, 3, 6, 6), (2, 3, 3, 24, 24))
