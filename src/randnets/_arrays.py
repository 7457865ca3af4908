"""Array plumbing for the fit path: products, row blocks and a memory guard."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray
from scipy.linalg import blas

Array = NDArray[Any]
EPS = float(np.finfo(np.float64).eps)
FLOATS = (np.float64, np.float32)  # inputs of these types are not copied whole


def _column_major(matrix: Array) -> tuple[Array, bool]:
    """The matrix or its transpose, whichever BLAS reads without a copy, and which it is."""
    return (matrix, False) if matrix.flags.f_contiguous else (matrix.T, True)


# numpy and scipy each ship a BLAS whose idle threads spin. Alternating between the two makes a
# fit up to three times slower, so everything next to a LAPACK call multiplies through scipy.
def matmul(left: Array, right: Array, add_to: Array | None = None) -> Array:
    """``left @ right``, added in place to the column-major float64 ``add_to`` if given."""
    (a, flip_a), (b, flip_b) = _column_major(left), _column_major(right)
    if add_to is None:
        return blas.dgemm(1.0, a, b, trans_a=flip_a, trans_b=flip_b)
    return blas.dgemm(1.0, a, b, 1.0, add_to, trans_a=flip_a, trans_b=flip_b, overwrite_c=True)


def upper_gram(matrix: Array, add_to: Array | None = None, sign: float = 1.0) -> Array:
    """The upper triangle of ``sign * matrix.T @ matrix``, added in place to ``add_to`` if given."""
    a, flipped = _column_major(matrix)
    if add_to is None:
        return blas.dsyrk(sign, a, trans=not flipped)
    return blas.dsyrk(sign, a, 1.0, add_to, trans=not flipped, overwrite_c=True)


def sum_of_squares(matrix: Array) -> float:
    return float(np.einsum("ij,ij->", matrix, matrix))


def row_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Slices of rows: tall enough to keep BLAS busy, and never above 128 MB of float64."""
    height = max(1, min(max(1024, 2**19 // n_columns), 2**24 // n_columns))
    return (slice(start, start + height) for start in range(0, n_rows, height))


@cache
def _installed_memory() -> int:
    return psutil.virtual_memory().total


def require_memory(n_floats: float, purpose: str, advice: str = "Use fewer hidden units.") -> None:
    """Refuse at once a job that would otherwise swap until the system kills it."""
    if 8 * n_floats > _installed_memory():
        raise MemoryError(
            f"{purpose} needs about {8 * n_floats / 1e9:,.0f} GB of memory, and this machine has "
            f"{_installed_memory() / 1e9:,.0f} GB. {advice}"
        )
