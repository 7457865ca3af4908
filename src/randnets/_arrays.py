"""Array plumbing for the fit path: products, row blocks and a memory guard."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

from randnets._blas import call

Array = NDArray[Any]
EPS = float(np.finfo(np.float64).eps)
FLOATS = (np.float64, np.float32)  # inputs of these types are not copied whole
_FLAG = {False: b"N", True: b"T"}


def _column_major(matrix: Array, dtype: Any = np.float64) -> tuple[Array, bool]:
    """The matrix or its transpose, whichever BLAS reads without a copy, and which it is."""
    flipped = not matrix.flags.f_contiguous
    return np.asfortranarray(matrix.T if flipped else matrix, dtype), flipped


def _destination(shape: tuple[int, int], add_to: Array | None, dtype: Any = np.float64) -> Array:
    if add_to is None:
        return np.zeros(shape, dtype, order="F")
    if add_to.shape != shape:
        raise ValueError(f"A product of shape {shape} cannot be added to {add_to.shape}.")
    return np.asfortranarray(add_to, dtype)


# numpy and scipy each ship a BLAS whose idle threads spin. Alternating between the two makes a
# fit up to three times slower, so everything next to a LAPACK call multiplies through scipy's.
def matmul(left: Array, right: Array, add_to: Array | None = None) -> Array:
    """``left @ right``, added in place to the column-major float64 ``add_to`` if given."""
    (n_rows, depth), (right_depth, n_columns) = left.shape, right.shape
    if depth != right_depth:
        raise ValueError(f"Shapes {left.shape} and {right.shape} cannot be multiplied.")
    (a, flip_a), (b, flip_b) = _column_major(left), _column_major(right)
    out = _destination((n_rows, n_columns), add_to)
    call("dgemm", _FLAG[flip_a], _FLAG[flip_b], n_rows, n_columns, depth, 1.0, a, b, 1.0, out)
    return out


def upper_gram(
    matrix: Array, add_to: Array | None = None, sign: float = 1.0, single: bool = False
) -> Array:
    """The upper triangle of ``sign * matrix.T @ matrix``, added in place to ``add_to`` if given."""
    name, dtype = ("ssyrk", np.float32) if single else ("dsyrk", np.float64)
    (depth, size), (a, flipped) = matrix.shape, _column_major(matrix, dtype)
    out = _destination((size, size), add_to, dtype)
    call(name, b"U", _FLAG[not flipped], size, depth, float(sign), a, 1.0, out)
    return out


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
