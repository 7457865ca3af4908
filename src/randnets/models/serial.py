"""S-ELM: small ELMs in series, each handing a few combinations of its units to the next."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.linalg import orth

from randnets._arrays import Array, matmul, require_memory, row_blocks
from randnets._checks import check_count
from randnets._estimator import Classifier, Network, Regressor
from randnets._random import draw_seed, streams
from randnets.features.dense import RandomLayer
from randnets.features.settings import RidgeSettings, UnitSettings
from randnets.models.base import part_of
from randnets.readout import fit_arrays
from randnets.readout.spectrum import RANK_TOLERANCE


@dataclass(eq=False, repr=False)
class SerialNetwork(RidgeSettings, UnitSettings, Network):
    n_hidden: int = 100
    _: KW_ONLY
    depth: int = 5

    def _fit(self, X: Array, targets: Array, weight: Array | None) -> None:
        check_count("n_hidden", self.n_hidden)
        check_count("depth", self.depth)
        require_memory(2 * len(X) * self.n_hidden, f"A module on {len(X):,} rows")
        (seeds,) = streams(self.random_state, 1)
        layers, projections, passed = [], [], np.empty((len(X), 0))
        for _ in range(self.depth):
            layer = part_of(self, RandomLayer, random_state=draw_seed(seeds)).fit_checked(X, weight)
            hidden = np.hstack([passed, layer.map(X)])
            readout = fit_arrays(hidden, targets, self.alpha, weight, self.fit_intercept)
            layers.append(layer)
            projections.append(orth(readout.coef, RANK_TOLERANCE))
            passed = _project(hidden, projections[-1])
        self.layers_, self.projections_, self.readout_ = layers, projections[:-1], readout.frozen()

    def _last_hidden(self, X: Array) -> Array:
        hidden = self.layers_[0].map(X)
        for projection, layer in zip(self.projections_, self.layers_[1:], strict=True):
            hidden = np.hstack([_project(hidden, projection), layer.map(X)])
        return hidden

    def _outputs(self, X: Array) -> Array:
        blocks = row_blocks(len(X), len(self.readout_.coef))
        return np.concatenate([self.readout_(self._last_hidden(X[rows])) for rows in blocks])


def _project(hidden: Array, projection: Array) -> Array:
    """A constant target has β = 0, and so no direction to pass on."""
    return matmul(hidden, projection) if projection.size else hidden[:, :0]


class StackedELMRegressor(Regressor, SerialNetwork):
    r"""The stacked ELM (S-ELM) of Zhou and colleagues, which holds only one small layer at a time.

    .. math:: H_{k+1} = [\,H_k V_k \mid g(XW_{k+1} + b_{k+1})\,]

    :math:`V_k` holds the principal directions of module :math:`k`'s output weights. There are at
    most as many as outputs, and all are passed on. The last module decides.

    Parameters
    ----------
    n_hidden : int, default=100
        New units in each module.
    depth : int, default=5
        Number of modules.
    activation, alpha, weights, weight_scale, bias_scale, scaling, fit_intercept, random_state
        As in :class:`ELMRegressor`.

    Attributes
    ----------
    layers_ : list of RandomLayer
    projections_ : list of ndarray

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(300, 5, random_state=0)
    >>> one, ten = (StackedELMRegressor(20, depth=depth, random_state=0) for depth in (1, 10))
    >>> ten.fit(X, y).score(X, y) > one.fit(X, y).score(X, y)
    True
    """


class StackedELMClassifier(Classifier, SerialNetwork):
    r"""A :class:`StackedELMRegressor` fitted to one 0/1 column per class.

    .. math:: \hat y = \arg\max_k \, [h_K(x)\,\beta_K]_k

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> StackedELMClassifier(10, random_state=0).fit(X, y).score(X, y) > 0.9
    True
    """
