"""The ELM autoencoder: features from a random layer that learns to give back its input."""

from collections.abc import Iterator

import numpy as np

from randnets._arrays import Array, matmul
from randnets._random import Seed
from randnets.features.base import FeatureMap
from randnets.features.dense import RandomLayer
from randnets.features.scaling import Scaling, fit_scaler
from randnets.readout import Alpha, Block, fit_blocks


class ELMAutoencoder(FeatureMap):
    r"""The ELM autoencoder of Kasun and colleagues, as a transformer.

    .. math:: H = g(ZW + b), \qquad \beta = \arg\min \|H\beta - Z\|^2 + \alpha \|\beta\|^2,
        \qquad \text{features} = Z\beta^\top

    :math:`Z` holds the scaled inputs. The rows or the columns of :math:`W`, whichever are fewer,
    are orthonormal, and :math:`b` has length 1.

    Parameters
    ----------
    n_hidden : int, default=100
        Number of features, which may exceed the number of inputs.
    activation, alpha, scaling, random_state
        As in :class:`ELMRegressor`.

    Attributes
    ----------
    components_ : ndarray of shape (n_hidden, n_features)
        The output weights :math:`\beta`.
    layer_ : RandomLayer
        Gives :math:`H` from :math:`Z`.
    scaler_ : Scaler

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> ELMAutoencoder(5, random_state=0).fit_transform(load_iris().data).shape
    (150, 5)
    """

    def __init__(
        self,
        n_hidden: int = 100,
        *,
        activation: str = "tanh",
        alpha: Alpha = "auto",
        scaling: Scaling = "standard",
        random_state: Seed = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.alpha = alpha
        self.scaling = scaling
        self.random_state = random_state

    def _fit(self, X: Array, weight: Array | None) -> None:
        self.scaler_ = fit_scaler(X, self.scaling, weight)
        scaled = self.scaler_(X)
        layer = RandomLayer(
            self.n_hidden,
            activation=self.activation,
            weights="orthogonal",
            weight_scale=1.0,
            scaling=None,
            random_state=self.random_state,
        ).fit_checked(scaled)
        layer.biases_ /= np.linalg.norm(layer.biases_)

        def blocks() -> Iterator[Block]:
            for rows, hidden in layer.map_blocks(scaled):
                yield Block(hidden, scaled[rows], None if weight is None else weight[rows])

        shape = (len(X), self.n_hidden)
        self.components_ = fit_blocks(blocks, shape, self.alpha, fit_intercept=False).coef
        self.layer_ = layer

    @property
    def n_outputs(self) -> int:
        return len(self.components_)

    def map(self, X: Array) -> Array:
        return matmul(self.scaler_(X), self.components_.T)
