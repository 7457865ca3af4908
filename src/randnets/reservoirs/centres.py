"""MLESN's correction as a matrix, and what it means for the echo-state property."""

import numpy as np
from scipy import sparse

from randnets.reservoirs.radius import spectral_radius
from randnets.reservoirs.reservoir import Reservoir


def correction_matrix(reservoir: Reservoir) -> sparse.csr_array:
    """C = (1 − κ) I + κ E, where E copies each centre to its members. I if there are none."""
    size, share = reservoir.n_units, reservoir.correction
    identity = sparse.eye_array(size, format="csr")
    if reservoir.centres is None:
        return identity
    copy = sparse.csr_array((np.ones(size), (np.arange(size), reservoir.centres)), (size, size))
    return (1 - share) * identity + share * copy


def contraction_rate(reservoir: Reservoir) -> float:
    r"""The spectral radius of :math:`M = C\,((1 - a) I + g\,|W|)`. Below 1, echo states follow.

    No activation has a slope above 1, so two runs on the same input obey
    :math:`|x_n - x'_n| \le M\,|x_{n-1} - x'_{n-1}|` unit by unit. The condition is not necessary.

    >>> from randnets import ReservoirTransformer
    >>> ring = ReservoirTransformer(5, topology="cycle", spectral_radius=0.8, leak_rate=0.5)
    >>> round(contraction_rate(ring.fit([1.0, 2.0]).reservoir_), 9)
    0.9
    """
    kept = (1 - reservoir.leak_rate) * sparse.eye_array(reservoir.n_units)
    step = kept + reservoir.gain * abs(reservoir.recurrent)
    return spectral_radius(correction_matrix(reservoir) @ step)
