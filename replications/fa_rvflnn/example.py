"""The paper's worked example on Iris (its Table 4), recomputed with the library's parts."""

import numpy as np
from scipy.special import log_expit

from randnets import FuzzyLayer, RandomLayer
from randnets.features.scaling import Scaler
from randnets.rules import RuleBase, interactive_or, translate

INPUTS = ("sepal length", "sepal width", "petal length", "petal width")
CLASSES = ("setosa", "versicolor", "virginica")

# As published
X = np.array([[5.1, 3.8, 1.5, 0.3]])
B = np.array([[0.519, -0.547, -0.471, -0.102], [-0.382, 0.745, 0.544, -0.472]]).T
BIASES = np.array([0.8058, -0.7062])
E = np.array([0.6547, 0.7011])
Z = np.array([[1.884, -0.5956, -0.1226, 1.0580, -1.0650]])
WIDTHS = (1.3750, 1.3346)
IGNORED, ACTIVE = "11001", ("11100", "11110", "01011", "10110", "11110")  # of unit 1
RULE_1 = ("z3 is low, high or very high", "z4 is very low, medium or high")
LINK_WEIGHTS = np.array(
    [
        [-8.473, -3.490, 11.982],
        [-4.084, 22.278, -18.071],
        [13.902, -29.408, 15.536],
        [-4.239, 25.812, -21.556],
    ]
)
NODE_WEIGHTS = np.array([[-15.777, 28.331, -12.572], [3.523, -8.065, 4.534]])
UNIT_CONTRIBUTIONS = np.array([[49.118, -60.461, 11.675], [-1.096, 17.044, -15.874]])
OUTPUT = np.array([1.013, -0.034, 0.024])
THRESHOLDS = np.array([[2.686, 2.549, 2.960, 13.67], [7.608, 3.901, 5.342, 6.157]])


def nodes() -> RandomLayer:
    layer = RandomLayer(2, activation="sigmoid", scaling=None, direct_links=True).fit(X)
    layer.weights_, layer.biases_ = B, BIASES
    return layer


def unit_1(n_features: int = 5) -> FuzzyLayer:
    """The first unit, as a function of z. The autoencoder that gave z is not published."""
    layer = FuzzyLayer(1, n_latent=None, span=(0, 1), scaling=None, latent_scaling=None)
    layer.fit(Z[:, :n_features])
    active = [[d == "0" and c == "1" for c in row] for d, row in zip(IGNORED, ACTIVE, strict=True)]
    layer.active_, layer.widths_ = np.array([active])[:, :n_features], np.array(WIDTHS[:1])
    return layer


def node_outputs() -> np.ndarray:
    return nodes().transform(X)[0, -2:]


def contributions() -> np.ndarray:
    """Rows for the direct links, the two nodes and the two units, from the printed E."""
    return np.vstack([X @ LINK_WEIGHTS, E[:, None] * NODE_WEIGHTS, UNIT_CONTRIBUTIONS])


def thresholds() -> np.ndarray:
    """Where sigmoid(|w|x + d) reaches 0.9: each input is given the node's whole bias."""
    return ((2.2 - BIASES) / np.abs(B)).T


def printed_rule_strengths() -> np.ndarray:
    """The I-OR of the clauses behind those thresholds. A negative weight negates its clause."""
    log_odds = (np.sign(B) * (np.abs(B) * X.T + BIASES)).T
    return interactive_or(log_expit(log_odds), log_expit(-log_odds))


def rule_1() -> tuple[str, ...]:
    """The premise of unit 1 in the library's words, without the sets' width."""
    names = [f"z{index}" for index in range(1, 6)]
    typical = Scaler(Z[0], np.ones(5))
    rules = translate(None, unit_1(), np.zeros(6), np.zeros(1), names, ["y"], typical)
    return tuple(clause.words(names).split(" (")[0] for clause in rules[1].clauses)


def exact_rules(typical: Scaler) -> RuleBase:
    """The direct links and the two nodes as the library words them, then a unit of zero weight."""
    coef = np.vstack([LINK_WEIGHTS, NODE_WEIGHTS, np.zeros((5, 3))])
    return translate(nodes(), unit_1(4), coef, np.zeros(3), INPUTS, CLASSES, typical)
