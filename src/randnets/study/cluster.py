"""Run trials on a Dask cluster, through joblib.

A worker needs the same randnets as the client, and nothing else: the chapter's protocol travels
with the trials, and the rows come back to the client's cache.
"""

import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
from distributed import Client
from joblib._dask import DaskDistributedBackend

from randnets.study.cache import library_hash, protocol_files
from randnets.study.provenance import machine, processor
from randnets.study.trials import Row, Trial, thread_pools

_CONNECT_SECONDS, _FIRST_WORKER_SECONDS = 4, 10
_HARDWARE = "CPU and BLAS"
# Thread limits, warning filters and imported modules belong to the whole process.
_ONE_TRIAL_AT_A_TIME = threading.Lock()


@cache
def _setup() -> dict[str, Any]:
    """What decides a row, beside the protocol. Kept, as the imported code outlives an edit."""
    hardware = [processor(), machine()["blas"]]
    return {"randnets source": library_hash(), **machine()["versions"], _HARDWARE: hardware}


def _require(demands: dict[str, Any], found: dict[str, Any], worker: str) -> None:
    for name, wanted in demands.items():
        if found[name] != wanted:
            raise RuntimeError(
                f"{worker} differs from this machine in its {name}: {found[name]}, not {wanted}. "
                "Install the same on both, and restart the workers."
            )


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        # Told of one worker, joblib would run the trials on the client.
        return max(2, super().effective_n_jobs(n_jobs))

    def submit(self, func: Any, callback: Any = None) -> Future[Any]:
        # joblib would wait for ever on a task that Dask gave up, as when it kills every worker.
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future


class Cluster:
    """A connection to a scheduler whose workers have been checked.

    Attributes
    ----------
    is_alike : bool
        The workers have this machine's CPU and BLAS, so their rows can pass for its own.
    """

    def __init__(self, address: str) -> None:
        try:
            self.client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(f"No Dask scheduler answers at {address}: {error}") from error
        try:
            self._demands = self._check_workers(address)
        except BaseException:
            self.client.close()
            raise
        self.is_alike = _HARDWARE in self._demands

    def _check_workers(self, address: str) -> dict[str, Any]:
        try:
            self.client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise RuntimeError(f"The Dask scheduler at {address} has no workers.") from error

        def describe() -> dict[str, Any]:  # travels as code, so it can report a failed import
            from randnets.study.cluster import _setup

            return _setup()

        setups, demands = self.client.run(describe, on_error="return"), dict(_setup())
        for worker, found in setups.items():
            if isinstance(found, Exception):
                raise RuntimeError(f"Worker {worker} lacks this version of randnets: {found}")
            if found[_HARDWARE] != _setup()[_HARDWARE]:
                demands.pop(_HARDWARE, None)
            _require(demands, found, f"Worker {worker}")
        return demands

    def require_alike(self) -> None:
        if not self.is_alike:
            raise RuntimeError(
                "The record names this machine's CPU and BLAS, and the workers have others. "
                "Update the record without the cluster."
            )

    def backend(self) -> DaskDistributedBackend:
        return _Backend(client=self.client)

    def portable(self, attempt: Callable[[Trial], Row], chapter: Path) -> Callable[[Trial], Row]:
        """``attempt``, in a form that runs where the chapter's folder is missing."""
        sources = tuple((path.name, path.read_bytes()) for path in protocol_files(chapter))
        return _Parcel(cloudpickle.dumps(attempt), sources, self._demands)


connect = cache(Cluster)


@dataclass(frozen=True, eq=False)
class _Parcel:
    attempt: bytes
    sources: tuple[tuple[str, bytes], ...]
    demands: dict[str, Any]

    def __call__(self, trial: Trial) -> Row:
        _require(self.demands, _setup(), "A worker")  # it may have joined after the first check
        with _ONE_TRIAL_AT_A_TIME, _unpacked(self.sources).importable():
            attempt = pickle.loads(self.attempt)
            with thread_pools().limit(limits=1):
                return attempt(trial)


@dataclass
class _Chapter:
    """A protocol on a worker. All chapters call theirs ``experiments``, so they take turns."""

    folder: TemporaryDirectory[str]
    names: list[str]
    modules: dict[str, Any] = field(default_factory=dict)

    def _take_modules(self) -> dict[str, Any]:
        return {name: sys.modules.pop(name) for name in self.names if name in sys.modules}

    @contextmanager
    def importable(self) -> Iterator[None]:
        displaced = self._take_modules()
        sys.modules.update(self.modules)
        sys.path.insert(0, self.folder.name)
        try:
            yield
        finally:
            sys.path.remove(self.folder.name)
            self.modules = self._take_modules()
            sys.modules.update(displaced)


@cache
def _unpacked(sources: tuple[tuple[str, bytes], ...]) -> _Chapter:
    folder = TemporaryDirectory(prefix="randnets-")
    for name, source in sources:
        Path(folder.name, name).write_bytes(source)
    return _Chapter(folder, [Path(name).stem for name, _ in sources])
