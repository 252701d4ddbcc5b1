"""The files of one training run."""

import contextlib
import json
import os
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from lfsr_cli.documents.figures import figure_in
from lfsr_cli.errors import ModelError, OutputError
from lfsr_cli.files import atomic
from lfsr_cli.models.checkpoints import read_record, save_checkpoint
from lfsr_cli.models.network import TrainableNetwork
from lfsr_cli.models.tensor_names import State

VERSION = 1
_STATE, _HISTORY, _CURVES = "resume.pt", "history.json", "loss.png"


@dataclass(frozen=True)
class RunFolder:
    path: Path
    suffix: str = ".safetensors"
    """That of its checkpoints."""

    @property
    def files(self) -> list[Path]:
        return [self.path / _STATE, self.best, self.last, self.path / _HISTORY, self.path / _CURVES]

    @property
    def best(self) -> Path:
        return self.path / f"best{self.suffix}"

    @property
    def last(self) -> Path:
        return self.path / f"last{self.suffix}"

    def resume(self, record: dict[str, Any], overwrite: bool) -> dict[str, Any] | None:
        """Gives the saved state, if this very run was started here before."""
        file = self.path / _STATE
        if overwrite or not file.exists():
            present = [path for path in self.files if os.path.lexists(path)]
            if present and not self._holds_a_run():
                raise atomic.in_the_way(present[0])
            for path in present:
                atomic.check_free(path, overwrite)
            return None
        state = self._state()
        if state is None:
            raise ModelError(f"{file}: cannot be read; add --overwrite to start again")
        saved = state["record"] if state["lfsr"] == VERSION else {}
        if changed := [key for key, value in json.loads(json.dumps(record)).items() if saved.get(key) != value]:
            raise OutputError(f"{self.path}: holds a run with another {changed[0]}; use another folder, or --overwrite")
        return state

    def save(
        self, record: dict[str, Any], state: dict[str, Any], network: TrainableNetwork, weights: State, is_best: bool
    ) -> None:
        """The state goes first, so that the rest is known to be this run's. A resume writes the rest again."""
        record = json.loads(json.dumps(record))
        history = state["history"]
        with atomic.staged_file(self.path / _STATE, overwrite=True) as place, place.open("wb") as file:
            torch.save({**state, "lfsr": VERSION, "record": record}, file)
        for path in (self.last, self.best) if is_best else (self.last,):
            with atomic.staged_file(path, overwrite=True) as place:
                save_checkpoint(place, network, weights, {**record, **history[-1], "lfsr_version": version("lfsr")})
        with atomic.staged_file(self.path / _HISTORY, overwrite=True) as place:
            place.write_text(json.dumps(history, indent=1))
        with atomic.staged_file(self.path / _CURVES, overwrite=True) as place:
            _draw_curves(place, history)

    def _state(self) -> dict[str, Any] | None:
        with contextlib.suppress(Exception):  # The unpickler raises whatever the bytes lead it to.
            state = torch.load(self.path / _STATE, "cpu", weights_only=True)
            return state if {"lfsr", "record"} <= state.keys() else None
        return None

    def _holds_a_run(self) -> bool:
        """The state or the last checkpoint is the record that lfsr wrote the files of these names."""
        with contextlib.suppress(Exception):
            return self._state() is not None or "lfsr_version" in read_record(self.last)
        return False


def _draw_curves(path: Path, history: list[dict[str, float]]) -> None:
    labels = {"loss": "L1 loss", "psnr": "validation PSNR (dB)"}
    with figure_in(path, 9, 3.4) as figure:
        for axes, (key, label) in zip(figure.subplots(1, 2), labels.items(), strict=True):
            entries = [entry for entry in history if key in entry]
            axes.plot([entry["step"] for entry in entries], [entry[key] for entry in entries], ".-")
            axes.set(xlabel="step", ylabel=label)
            axes.grid(alpha=0.3)
