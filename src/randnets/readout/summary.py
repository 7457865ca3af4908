"""Mergeable summaries of the rows seen. Their size does not grow with the rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, eigh, lapack, svd

from randnets._arrays import EPS, Array, matmul, sum_of_squares, upper_gram
from randnets.readout.repeats import NONE_SEEN, counted
from randnets.readout.spectrum import Spectrum
from randnets.readout.totals import Totals

_NO_ROWS = "The read-out got no rows with a positive weight."


class Block(NamedTuple):
    """Some rows of H and of T, both 2-D float64, and their weights. They are never written to.

    >>> Block(np.ones((3, 2)), np.zeros((3, 1))).features.shape
    (3, 2)
    """

    features: Array
    targets: Array
    weight: Array | None = None


def _weighted_rows(blocks: Iterable[Block]) -> Iterator[tuple[Array, Array, Array]]:
    """The blocks that carry weight, each with its weights spelled out as a column."""
    for features, targets, weight in blocks:
        column = np.ones((len(features), 1)) if weight is None else weight[:, None]
        if column.any():
            yield features, targets, column


def _add_single_gram(features: Array, origin: Array, root: Array, gram: Array | None) -> Array:
    """Measuring from an origin near the mean spends float32's digits on what varies."""
    rows = np.subtract(features, origin, out=np.empty(features.shape, np.float32, order="F"))
    rows *= root.astype(np.float32)
    return blas.ssyrk(1.0, rows, float(gram is not None), gram, trans=True, overwrite_c=True)


@dataclass(frozen=True, eq=False)
class GramSummary:
    """The upper triangle of HᵀH, then HᵀT and ‖T‖², all centred. Fast, but loses digits.

    >>> H, T = np.array([[0.0], [1.0], [2.0]]), np.array([[1.0], [3.0], [5.0]])
    >>> summary = GramSummary.of([Block(H, T)], fit_intercept=False)
    >>> summary.gram.tolist(), summary.cross.tolist()
    ([[5.0]], [[13.0]])
    """

    totals: Totals
    gram: Array
    cross: Array
    target_energy: float

    @classmethod
    def of(
        cls, blocks: Iterable[Block], fit_intercept: bool, single: bool = False
    ) -> "GramSummary":
        """``single`` sums HᵀH in float32: twice as fast, and good to about six digits."""
        gram = moments = None
        distinct: Array | None = NONE_SEEN
        n_rows, weight, target_energy, target_sum = 0, 0.0, 0.0, np.zeros(1)
        for features, targets, column in _weighted_rows(blocks):
            if gram is None:
                # Features are centred at the end, which saves a pass. Targets can lie far from
                # zero, so they are shifted first.
                shift = fit_intercept * (column * targets).sum(axis=0) / column.sum()
                origin = matmul(features.T, column)[:, 0] / column.sum() if single else None
            root = np.sqrt(column)
            rows = features if (column == 1).all() else root * features
            shifted = root * (targets - shift)
            if origin is None:
                gram = upper_gram(rows, add_to=gram)
            else:
                gram = _add_single_gram(features, origin, root, gram)
            moments = matmul(rows.T, np.hstack([root, shifted]), add_to=moments)
            n_rows += int(np.count_nonzero(column))
            distinct = counted(distinct, features, targets, column)
            weight += float(column.sum())
            target_energy += sum_of_squares(shifted)
            target_sum = target_sum + (root * shifted).sum(axis=0)
        if gram is None or moments is None:
            raise ValueError(_NO_ROWS)
        if origin is not None:
            gap = moments[:, 0] - weight * origin / 2
            gram = blas.dsyr2(1.0, origin, gap, a=gram.astype(np.float64), overwrite_a=True)
        feature_mean = fit_intercept * moments[:, 0] / weight
        target_mean = fit_intercept * target_sum / weight
        return cls(
            Totals(n_rows, weight, feature_mean, shift + target_mean, fit_intercept, distinct),
            upper_gram(np.sqrt(weight) * feature_mean[None], add_to=gram, sign=-1.0),
            moments[:, 1:] - weight * np.outer(feature_mean, target_mean),
            target_energy - weight * float(np.square(target_mean).sum()),
        )

    @property
    def energy(self) -> float:
        """The features' sum of squares before centring, which sets the size of rounding errors."""
        return float(self.gram.trace()) + self.totals.mean_energy

    def spectrum(self) -> Spectrum:
        values, vectors = eigh(self.gram, lower=False, driver="evd", check_finite=False)
        values = np.maximum(values, EPS * (self.energy or 1.0))
        singular = np.sqrt(values)
        projections = matmul(vectors.T, self.cross) / singular[:, None]
        residual = self.target_energy - sum_of_squares(projections)
        vectors *= singular
        return Spectrum(self.totals, values, vectors, projections, residual, from_gram=True)

    def as_factor(self) -> "FactorSummary":
        """The same rows in the other form. Digits that the Gram matrix lost stay lost."""
        spectrum = self.spectrum()
        empty = FactorSummary(self.totals, self.gram[:0], self.cross[:0], spectrum.residual)
        return empty.with_rows(spectrum.basis.T, spectrum.projections, self.totals)

    def as_gram(self) -> "GramSummary":
        return self

    def uncentred(self) -> "GramSummary":
        """The same rows without an intercept. This overwrites the Gram matrix."""
        old = self.totals
        features, targets = (
            np.sqrt(old.weight) * mean[None] for mean in (old.feature_mean, old.target_mean)
        )
        return GramSummary(
            replace(
                old, feature_mean=0 * features[0], target_mean=0 * targets[0], fit_intercept=False
            ),
            upper_gram(features, add_to=self.gram),
            self.cross + features.T * targets,
            self.target_energy + sum_of_squares(targets),
        )

    def faded(self, factor: float) -> "GramSummary":
        """The same rows with every weight multiplied by ``factor``."""
        parts = (factor * self.gram, factor * self.cross, factor * self.target_energy)
        return GramSummary(self.totals.faded(factor), *parts)

    def columns(self, kept: Array) -> "GramSummary":
        """The same rows with only the features of these ascending indices."""
        gram = np.asfortranarray(self.gram[np.ix_(kept, kept)])
        return GramSummary(self.totals.columns(kept), gram, self.cross[kept], self.target_energy)


@dataclass(frozen=True, eq=False)
class FactorSummary:
    """R and QᵀT from the centred H = QR, and the part of ‖T‖² outside Q.

    While there are fewer rows than features, R is just those rows: the dual form. From then on it
    is square and triangular.

    >>> block = Block(np.array([[3.0], [4.0]]), np.ones((2, 1)))
    >>> abs(FactorSummary.of([block], fit_intercept=False).factor).round(9)
    array([[5.]])
    """

    totals: Totals
    factor: Array
    rotated: Array
    residual: float

    @classmethod
    def of(
        cls, blocks: Iterable[Block], fit_intercept: bool, start: "FactorSummary | None" = None
    ) -> "FactorSummary":
        summary = start
        for features, targets, column in _weighted_rows(blocks):
            weight = float(column.sum())
            means = [
                fit_intercept * matmul(a.T, column)[:, 0] / weight for a in (features, targets)
            ]
            seen = NONE_SEEN if summary is None else summary.totals.distinct
            n_rows, distinct = (
                int(np.count_nonzero(column)),
                counted(seen, features, targets, column),
            )
            totals = Totals(n_rows, weight, means[0], means[1], fit_intercept, distinct)
            rows, rotated = features - means[0], np.sqrt(column) * (targets - means[1])
            rows *= np.sqrt(column)
            if summary is None:
                summary = cls(totals, rows[:0], rotated[:0], 0.0).with_rows(rows, rotated, totals)
            else:
                summary = summary.joined(cls(totals, rows, rotated, 0.0))
        if summary is None:
            raise ValueError(_NO_ROWS)
        return summary

    @property
    def energy(self) -> float:
        """The features' sum of squares before centring, which sets the size of rounding errors."""
        return sum_of_squares(self.factor) + self.totals.mean_energy

    @property
    def is_triangular(self) -> bool:
        return self.factor.shape[0] == self.factor.shape[1]

    def joined(self, other: "FactorSummary") -> "FactorSummary":
        totals, feature_gap, target_gap = self.totals.merge(other.totals)
        rows, targets = (
            np.vstack([other.factor, feature_gap]),
            np.vstack([other.rotated, target_gap]),
        )
        return self.with_rows(rows, targets, totals, other.residual)

    def with_rows(
        self, rows: Array, targets: Array, totals: Totals, residual: float = 0.0
    ) -> "FactorSummary":
        """Fold in rows that are already centred and weighted."""
        n_features = rows.shape[1]
        residual += self.residual
        factor, rotated = self.factor, self.rotated
        if not self.is_triangular:
            if len(factor):
                rows, targets = np.vstack([factor, rows]), np.vstack([rotated, targets])
            if len(rows) < n_features:
                return FactorSummary(totals, rows, targets, residual)
            factor = np.zeros((n_features, n_features), order="F")
            rotated = np.zeros((n_features, targets.shape[1]), order="F")
        panel = min(n_features, 16 if n_features < 400 else 64)
        factor, reflectors, scales, _ = lapack.dtpqrt(0, panel, factor, rows)
        rotated, outside, _ = lapack.dtpmqrt(0, reflectors, scales, rotated, targets, trans="T")
        return FactorSummary(totals, factor, rotated, residual + sum_of_squares(outside))

    def spectrum(self, exact: bool = True) -> Spectrum:
        """By singular values or, about twice as fast but inexact, by the eigenvalues of RRᵀ."""
        if exact:
            left, singular, right = svd(self.factor, full_matrices=False, check_finite=False)
            values, basis = singular**2, right.T * singular
        else:
            kernel = upper_gram(self.factor.T)
            values, left = eigh(kernel, lower=False, driver="evd", check_finite=False)
            values, basis = np.maximum(values, 0.0), matmul(self.factor.T, left)
        projections = matmul(left.T, self.rotated)
        return Spectrum(self.totals, values, basis, projections, self.residual, from_gram=not exact)

    def as_factor(self) -> "FactorSummary":
        return self

    def as_gram(self) -> GramSummary:
        gram, cross = upper_gram(self.factor), matmul(self.factor.T, self.rotated)
        return GramSummary(self.totals, gram, cross, self.residual + sum_of_squares(self.rotated))

    def faded(self, factor: float) -> "FactorSummary":
        """The same rows with every weight multiplied by ``factor``."""
        root = np.sqrt(factor)
        parts = (root * self.factor, root * self.rotated, factor * self.residual)
        return FactorSummary(self.totals.faded(factor), *parts)

    def columns(self, kept: Array) -> "FactorSummary":
        """The same rows with only the features of these ascending indices."""
        totals, rows = self.totals.columns(kept), self.factor[:, kept]
        empty = FactorSummary(totals, rows[:0], self.rotated[:0], self.residual)
        return empty.with_rows(rows, self.rotated, totals)


Summary = GramSummary | FactorSummary


def merge(*summaries: Summary) -> Summary:
    r"""The summary of all the parts' rows together.

    .. math:: H^\top H = \sum_s H_s^\top H_s, \qquad H^\top T = \sum_s H_s^\top T_s

    >>> H, T = np.array([[0.0], [1.0], [2.0]]), np.array([[1.0], [3.0], [5.0]])
    >>> parts = [GramSummary.of([Block(H[rows], T[rows])], False) for rows in ([0, 1], [2])]
    >>> merge(*parts).gram.tolist()
    [[5.0]]
    """
    return reduce(_merge_pair, summaries)


def _merge_pair(first: Summary, second: Summary) -> Summary:
    if isinstance(first, FactorSummary) or isinstance(second, FactorSummary):
        return first.as_factor().joined(second.as_factor())
    totals, feature_gap, target_gap = first.totals.merge(second.totals)
    return GramSummary(
        totals,
        upper_gram(feature_gap, add_to=first.gram + second.gram),
        first.cross + second.cross + feature_gap.T * target_gap,
        first.target_energy + second.target_energy + sum_of_squares(target_gap),
    )
