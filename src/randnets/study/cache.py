"""Finished trials, kept between runs. Each is a file that carries its own checksum."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from randnets._folders import PACKAGE
from randnets.study.provenance import machine
from randnets.study.trials import Row, Trial, digest, to_json

# These files of a chapter only present results, so editing them keeps the cache.
_PRESENTATION = ("evidence.py", "figures.py", "tables.py")


def source_hash(chapter: Path) -> str:
    """Covers the library, the chapter's protocol, the data, and the machine with its versions.

    The data is covered through the catalogue, whose hashes the loader enforces.
    """
    files = [*sorted(PACKAGE.rglob("*.py")), *sorted((PACKAGE / "datasets").glob("*.toml"))]
    files += [path for path in sorted(chapter.glob("*.py")) if path.name not in _PRESENTATION]
    return digest([machine(), *(hashlib.sha256(path.read_bytes()).hexdigest() for path in files)])


@dataclass(frozen=True)
class TrialCache:
    folder: Path

    def _path(self, trial: Trial) -> Path:
        return self.folder / f"{digest(trial.label())[:32]}.json"

    def get(self, trial: Trial) -> Row | None:
        """The stored row, or None if there is none or it is damaged."""
        try:
            checksum, row = json.loads(self._path(trial).read_bytes())
        except (FileNotFoundError, ValueError, TypeError):
            return None
        return row if checksum == digest([trial.label(), row]) else None

    def put(self, trial: Trial, row: Row) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self._path(trial).with_suffix(f".{os.getpid()}.part")
        draft.write_text(to_json([digest([trial.label(), row]), row]), encoding="utf-8")
        draft.replace(self._path(trial))
