"""Ridge for many penalties from one reduction G = QTQᵀ, after which each takes linear time."""

import ctypes
from collections.abc import Sequence

import numpy as np
from scipy.linalg import solveh_banded

from randnets._arrays import Array
from randnets._blas import call

_WORK_COLUMNS = 128


def penalty_path(gram: Array, cross: Array, alphas: Sequence[float]) -> Array:
    """(G + αI)⁻¹C for each α, side by side, from G's upper triangle. Lanes may call this."""
    size = len(cross)
    if gram.shape != (size, size):
        raise ValueError(f"A matrix of shape {gram.shape} cannot solve for {cross.shape}.")
    reduced, bands, scales = np.array(gram.T, order="F"), np.zeros((2, size)), np.zeros(size)
    work = np.empty(_WORK_COLUMNS * max(size, len(alphas) * cross.shape[1], _WORK_COLUMNS))
    info = (ctypes.c_int * 1)()
    call("dsytrd", b"L", size, reduced, bands[0], bands[1], scales, work, len(work), info)

    def times_q(flag: bytes, matrix: Array) -> Array:
        out = np.array(matrix, np.float64, order="F")
        call("dormtr", b"L", b"L", flag, *out.shape, reduced, scales, out, work, len(work), info)
        return out

    rotated = times_q(b"T", cross)
    shifted = ((bands + np.array([[alpha], [0.0]]))[:size] for alpha in alphas)
    path = [solveh_banded(matrix, rotated, lower=True, check_finite=False) for matrix in shifted]
    return times_q(b"N", np.hstack(path))
