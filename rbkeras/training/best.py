"""Keeping the weights that did best on the validation photos, on disk so that a resumed training still has them."""

from pathlib import Path
from typing import Any

import numpy as np

from rbkeras.io.files import replacing
from rbkeras.networks import weights
from rbkeras.training.run import Run


class Best:
    """Keeps nothing where the validation photos are the test's, whose score must not be chosen for."""

    def __init__(self, run: Run, stage: str = "") -> None:
        self._run, self._file = run, Path(run.work, f"best{stage and '-'}{stage}.npz")

    def offer(self, model: Any, merit: float, step: int) -> None:
        if self._run.may_choose and np.isfinite(merit) and (not self._file.exists() or merit >= self._kept()["merit"]):
            with replacing(self._file) as stream:
                np.savez(stream, allow_pickle=False, merit=merit, step=step, **weights.of(model))

    def restore(self, model: Any, steps: int) -> None:
        if self._file.exists() and (kept := self._kept())["step"] < steps:
            weights.assign(model, kept)
            self._run.options.say(f"Keeping the weights of step {kept['step']}, which did best in validation.")

    def _kept(self) -> dict[str, Any]:
        return weights.unpack(self._file.read_bytes())
