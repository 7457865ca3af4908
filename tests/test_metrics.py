import numpy as np
import pytest
from numpy.testing import assert_allclose

from randnets import ESNRegressor
from randnets.metrics import memory_capacity, memory_curve, nrmse


def test_nrmse_is_one_for_the_mean_whatever_the_units():
    truth = np.random.default_rng(0).normal(size=(50, 2)) * [1e-3, 1e5]
    assert nrmse(truth, np.tile(truth.mean(axis=0), (50, 1))) == pytest.approx(1)
    assert nrmse([1, 1], [[4], [4]], scale=2) == 1.5
    with pytest.raises(ValueError, match="constant"):
        nrmse([1, 1], [1, 2])
    with pytest.raises(ValueError, match="y_pred"):
        nrmse(truth, truth[:, 0])


def test_one_linear_unit_has_the_closed_form_memory():
    unit = ESNRegressor(1, activation="identity", leak_rate=1, direct_links=False, random_state=0)
    expected = (1 - 0.81) * 0.81 ** np.arange(1, 11)
    protocol = {"n_test": 100_000, "random_state": 0}
    assert_allclose(memory_curve(unit, 10, **protocol), expected, atol=0.01)
    assert memory_capacity(unit, 40, **protocol) == pytest.approx(0.81, abs=0.05)
