"""The files of one training run."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from lfsr_cli.documents.figures import draw_training
from lfsr_cli.errors import ModelError, OutputError
from lfsr_cli.files import atomic
from lfsr_cli.models.checkpoints import save_checkpoint
from lfsr_cli.models.m2mt import M2MTConfig
from lfsr_cli.models.published_layout import State
from lfsr_cli.models.spbp import SPBPConfig

VERSION = 1


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def resume(self, record: dict[str, Any], overwrite: bool) -> dict[str, Any] | None:
        """The saved state, if this very run was started here before."""
        file = self.path / "resume.pt"
        if overwrite or not file.exists():
            for name in ("best.safetensors", "last.safetensors", "loss.png", "history.json"):
                atomic.check_replaceable(self.path / name, overwrite)
            return None
        try:
            state = torch.load(file, "cpu", weights_only=True)
            saved = state["record"] if state["lfsr"] == VERSION else None
        except Exception as error:
            raise ModelError(f"{file}: cannot be read; add --overwrite to start again") from error
        if changed := [key for key, value in json.loads(json.dumps(record)).items() if (saved or {}).get(key) != value]:
            raise OutputError(f"{self.path}: holds a run with another {changed[0]}; use another folder, or --overwrite")
        return state

    def save(
        self,
        record: dict[str, Any],
        state: dict[str, Any],
        config: M2MTConfig | SPBPConfig,
        weights: State,
        is_best: bool,
    ) -> None:
        """The state goes first, so that the rest is known to be this run's; a resume writes the rest again."""
        record, history = json.loads(json.dumps(record)), state["history"]
        with atomic.staged(self.path / "resume.pt", overwrite=True) as place, place.open("wb") as file:
            torch.save({**state, "lfsr": VERSION, "record": record}, file)
        for name in ["last", *["best"] * is_best]:
            with atomic.staged(self.path / f"{name}.safetensors", overwrite=True) as place:
                save_checkpoint(place, config, weights, {**record, **history[-1], "lfsr_version": version("lfsr")})
        with atomic.staged(self.path / "history.json", overwrite=True) as place:
            place.write_text(json.dumps(history, indent=1))
        with atomic.staged(self.path / "loss.png", overwrite=True) as place:
            draw_training(place, history)
