"""Run a chapter's experiments: from the cache, in parallel, or from the record."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from randnets._folders import cache_folder
from randnets.study.cache import TrialCache, source_hash
from randnets.study.claims import Verdict, judge, read_claims
from randnets.study.drift import DriftError, differences
from randnets.study.provenance import commit
from randnets.study.record import Record
from randnets.study.statistics import Interval
from randnets.study.trials import IDENTITY, Experiment, Row, Trial

Measure = TypeVar("Measure", bound=Callable[[Trial], Row])
_DRIFT_LINES_SHOWN = 12


class Study:
    """The experiments, record and claims of the chapter in one folder.

    Three environment variables steer a run, as a notebook has no arguments: ``RANDNETS_JOBS``
    (worker processes; one per core by default), ``RANDNETS_EXTENDED=1`` (recompute the extended
    trials too) and ``RANDNETS_UPDATE_RECORD=1`` (rewrite ``results/``).

    Parameters
    ----------
    protocol : path
        The chapter's ``experiments.py``, which passes its own ``__file__``.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     study = Study(f"{folder}/experiments.py")
    ...     @study.experiment(lambda: [Trial("m", "d", seed) for seed in range(3)], alone=True)
    ...     def squares(trial):
    ...         return {"value": trial.seed**2}
    ...     study.run("squares")["value"].tolist()
    [0, 1, 4]
    """

    def __init__(self, protocol: str | Path) -> None:
        self.folder = Path(protocol).resolve().parent
        self.record = Record(self.folder / "results")
        self.experiments: dict[str, Experiment] = {}
        self._source = source_hash(self.folder)
        self._rows: dict[str, pd.DataFrame] = {}

    def experiment(
        self,
        trials: Callable[[], Iterable[Trial]],
        *,
        worst: Mapping[str, Any] | None = None,
        tolerance: float | Mapping[str, float] = 1e-9,
        alone: bool = False,
    ) -> Callable[[Measure], Measure]:
        """Register a function from a :class:`Trial` to a dict of numbers, texts or lists.

        The function may return a ``status`` such as ``"diverged"``. If it raises, the status is
        ``"failed"``. Measurements whose names end in ``seconds`` or ``megabytes`` never drift.

        Parameters
        ----------
        trials : callable
            Lists the trials. It may call :meth:`run` for an earlier experiment.
        worst : dict, optional
            The measurements of a trial whose status is not ``"ok"``, so that it ranks last.
        tolerance : float or dict, default=1e-9
            The absolute change that is not drift, for all measurements or for each by name.
        alone : bool, default=False
            Run one trial at a time with all cores, as timings need.
        """

        def register(measure: Measure) -> Measure:
            name = measure.__name__
            self.experiments[name] = Experiment(
                name, measure, trials, worst or {}, tolerance, alone
            )
            return measure

        return register

    def run(self, name: str) -> pd.DataFrame:
        """One row per trial, with its settings as columns. ``recorded`` marks rows not rerun."""
        if name not in self._rows:
            self._rows[name] = self._gather(self.experiments[name])
        rows = self._rows[name]
        labels = zip(rows["settings"], rows["tuned"], strict=True)
        settings = pd.DataFrame([json.loads(fixed) | json.loads(tuned) for fixed, tuned in labels])
        clashes = settings.columns.intersection(rows.columns)
        if len(clashes):
            raise ValueError(f"In {name}, {list(clashes)} name both settings and other columns.")
        return rows.drop(columns=["settings", "tuned", "chaotic"]).join(settings)

    def run_all(self) -> dict[str, pd.DataFrame]:
        """Every experiment's rows, by name."""
        return {name: self.run(name) for name in self.experiments}

    def judge(self, evidence: Mapping[str, Interval]) -> list[Verdict]:
        """A verdict on each claim in ``claims.toml``, given an interval for each testable id."""
        return judge(read_claims(self.folder / "claims.toml"), evidence)

    def check_drift(self) -> None:
        """Raise :class:`DriftError` if the results differ from the record."""
        self.run_all()
        found = [
            f"{name} {difference}"
            for name, rows in self._rows.items()
            for difference in differences(
                rows.drop(columns="recorded"),
                self.record.read(name),
                self.experiments[name].tolerance,
            )
        ]
        if found:
            shown = "\n".join(found[:_DRIFT_LINES_SHOWN])
            raise DriftError(f"{len(found)} results differ from the record:\n{shown}")

    def _gather(self, experiment: Experiment) -> pd.DataFrame:
        if source_hash(self.folder) != self._source:
            raise RuntimeError("The source changed after it was imported. Restart Python.")
        trials = list(experiment.trials())
        labels = pd.DataFrame([trial.label() for trial in trials])
        if labels.duplicated(IDENTITY).any():
            raise ValueError(f"{experiment.name} lists a trial twice.")
        extended = os.environ.get("RANDNETS_EXTENDED") == "1"
        recorded = pd.Series([trial.extended and not extended for trial in trials])
        old = self._recorded(experiment.name, labels[recorded])
        to_run = {index: trials[index] for index in labels.index[~recorded]}
        new = pd.DataFrame(self._compute(experiment, list(to_run.values())), index=list(to_run))
        new = labels[~recorded].join(new).assign(commit=commit())
        rows = pd.concat([part for part in (new, old) if len(part)]).sort_index()
        failed = rows[rows["status"] == "failed"]
        if len(failed):
            first = failed["exception"].iloc[0]
            print(f"{experiment.name}: {len(failed)} failed, as in {first}", file=sys.stderr)
        if os.environ.get("RANDNETS_UPDATE_RECORD") == "1":
            self.record.write(experiment.name, rows)
        return rows.assign(recorded=recorded, chaotic=[trial.chaotic for trial in trials])

    def _recorded(self, name: str, labels: pd.DataFrame) -> pd.DataFrame:
        rows = labels.merge(self.record.read(name), how="left").set_axis(labels.index)
        missing = rows["status"].isna().sum()
        if missing:
            raise LookupError(
                f"The record of {name} lacks {missing} extended trials. "
                "Compute them with `randnets replicate --extended`."
            )
        return rows

    def _compute(self, experiment: Experiment, trials: list[Trial]) -> list[Row]:
        cache = TrialCache(cache_folder() / "trials" / self._source[:16] / experiment.name)
        rows = {index: row for index, trial in enumerate(trials) if (row := cache.get(trial))}
        jobs = [
            delayed(_finish)(experiment.attempt, trial, cache, index)
            for index, trial in enumerate(trials)
            if index not in rows
        ]
        if jobs:
            n_jobs = 1 if experiment.alone else int(os.environ.get("RANDNETS_JOBS", "-1"))
            # One BLAS thread a trial, here and in the workers, so that their count changes no bit.
            with (
                threadpool_limits(None if experiment.alone else 1),
                parallel_config("loky", inner_max_num_threads=1),
            ):
                finished = Parallel(n_jobs, return_as="generator_unordered")(jobs)
                rows.update(
                    tqdm(finished, experiment.name, len(trials), initial=len(rows), mininterval=1)
                )
        return [rows[index] for index in range(len(trials))]


def _finish(
    attempt: Callable[[Trial], Row], trial: Trial, cache: TrialCache, index: int
) -> tuple[int, Row]:
    """The worker stores its row itself, so that an interrupt loses no finished trial."""
    row = attempt(trial)
    if row["status"] != "failed":  # the cause, such as a lack of memory, may pass
        cache.put(trial, row)
    return index, row
