"""The only place that solves Hβ = T."""

from randnets.readout.blocks import Block
from randnets.readout.fit import Readout, fit_arrays, fit_blocks, solve, update
from randnets.readout.growth import GrowingReadout
from randnets.readout.spectrum import Alpha, Spectrum
from randnets.readout.summary import FactorSummary, GramSummary, Summary, merge

__all__ = [
    "Alpha",
    "Block",
    "FactorSummary",
    "GramSummary",
    "GrowingReadout",
    "Readout",
    "Spectrum",
    "Summary",
    "fit_arrays",
    "fit_blocks",
    "merge",
    "solve",
    "update",
]
