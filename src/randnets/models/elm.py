"""One random layer: extreme learning machines and random vector functional-link networks."""

from randnets._random import Seed
from randnets.features.dense import RandomLayer
from randnets.features.scaling import Scaling
from randnets.features.weights import Scale
from randnets.models.base import OnlineClassifier, OnlineRegressor, RandomNetwork, part_of
from randnets.readout import Alpha


class SingleLayerNetwork(RandomNetwork):
    direct_links = False

    def __init__(
        self,
        n_hidden: int = 500,
        *,
        activation: str = "tanh",
        alpha: Alpha = "auto",
        weights: str = "normal",
        weight_scale: Scale = "auto",
        bias_scale: float = 1.0,
        scaling: Scaling = "standard",
        fit_intercept: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.alpha = alpha
        self.weights = weights
        self.weight_scale = weight_scale
        self.bias_scale = bias_scale
        self.scaling = scaling
        self.fit_intercept = fit_intercept
        self.random_state = random_state

    def _make_features(self) -> RandomLayer:
        return part_of(self, RandomLayer)


class ELMRegressor(OnlineRegressor, SingleLayerNetwork):
    r"""Extreme learning machine: a random hidden layer and a ridge read-out.

    .. math:: H = g(XW + b), \qquad \beta = (H^\top H + \alpha I)^{-1} H^\top T

    Parameters
    ----------
    n_hidden : int, default=500
        Number of hidden units.
    alpha : float or "auto", default="auto"
        The ridge penalty. 0 gives the pseudo-inverse, and ``"auto"`` chooses by generalised
        cross-validation.
    activation, weights, weight_scale, bias_scale, scaling, random_state
        As in :class:`RandomLayer`.
    fit_intercept : bool, default=True
        Give each output a bias, which is not penalised.

    Attributes
    ----------
    features_ : RandomLayer
    readout_ : Readout
        Holds ``coef`` and ``intercept``.
    alpha_ : float
        The penalty that was used.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.linspace(0, 600, 200)[:, None]
    >>> model = ELMRegressor(random_state=0).fit(x, np.sin(x[:, 0] / 100))
    >>> model.predict([[50 * np.pi]]).round(4)
    array([1.])
    """


class ELMClassifier(OnlineClassifier, SingleLayerNetwork):
    r"""An extreme learning machine fitted to one 0/1 column per class.

    .. math:: \hat y = \arg\max_k \, [g(xW + b)\,\beta]_k

    Parameters and attributes are those of :class:`ELMRegressor`, and ``classes_``.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> ELMClassifier(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """


class RVFLRegressor(OnlineRegressor, SingleLayerNetwork):
    r"""Random vector functional-link network: an ELM whose read-out also sees the inputs.

    .. math:: H = [\,X \mid g(XW + b)\,], \qquad \beta = (H^\top H + \alpha I)^{-1} H^\top T

    Parameters and attributes are those of :class:`ELMRegressor`.

    Examples
    --------
    The direct links carry a trend beyond the training range.

    >>> x = [[0], [1], [2], [3], [4], [5]]
    >>> RVFLRegressor(2, random_state=0).fit(x, [0, 2, 4, 6, 8, 10]).predict([[100]]).round(3)
    array([200.])
    """

    direct_links = True


class RVFLClassifier(OnlineClassifier, SingleLayerNetwork):
    r"""A random vector functional-link network fitted to one 0/1 column per class.

    .. math:: \hat y = \arg\max_k \, \big[[\,x \mid g(xW + b)\,]\,\beta\big]_k

    Parameters and attributes are those of :class:`ELMRegressor`, and ``classes_``.

    Examples
    --------
    >>> model = RVFLClassifier(random_state=0).fit([[1], [2], [8], [9]], ["a", "a", "b", "b"])
    >>> model.predict([[0], [10]]).tolist()
    ['a', 'b']
    """

    direct_links = True
