"""Where the package keeps files between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The folder named by ``RANDNETS_CACHE``, or else the user's cache folder."""
    return Path(os.environ.get("RANDNETS_CACHE") or user_cache_path("randnets"))
