import numpy as np
import pytest
from numpy.testing import assert_allclose

from randnets.readout import Block, FactorSummary, GramSummary, solve
from randnets.readout.refined import fit_refined


@pytest.mark.parametrize(
    ("share", "route"), [(1e-6, GramSummary), (1e-13, GramSummary), (1e-18, FactorSummary)]
)
def test_refinement_is_as_accurate_as_the_factor(share, route):
    stream = np.random.default_rng(0)
    rotation = np.linalg.qr(stream.normal(size=(30, 30)))[0]
    features = 0.1 + stream.normal(size=(400, 30)) * np.logspace(0, -9, 30) @ rotation
    targets, weight = stream.normal(size=(400, 2)), stream.random(400)
    blocks = [Block(features[rows], targets[rows], weight[rows]) for rows in np.s_[:150, 150:]]
    exact = FactorSummary.of(blocks, True)
    found = fit_refined(lambda: blocks, features.shape, share * exact.energy)
    expected = exact.spectrum().coef(found.alpha)
    assert isinstance(found.summary, route)
    assert_allclose(found.coef, expected, atol=1e-6 * np.abs(expected).max())
    assert_allclose(found(features), solve(exact, found.alpha)(features), atol=1e-6)
