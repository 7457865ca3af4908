import numpy as np
import pytest
from numpy.testing import assert_allclose

from randnets import ESNRegressor, RLSESNRegressor
from randnets.datasets import make_narma


@pytest.mark.parametrize("feedback", [0.0, 0.2])
def test_single_steps_give_the_ridge_read_out(feedback):
    u, y = make_narma(200, random_state=0)
    settings = {"alpha": 1e-3, "washout": 20, "scaling": None, "feedback_scaling": feedback}
    online = RLSESNRegressor(20, **settings, random_state=0)
    for n in range(200):
        online.partial_fit(u[n : n + 1], y[n : n + 1])
    assert_allclose(
        online.predict(u), ESNRegressor(20, **settings, random_state=0).fit(u, y).predict(u)
    )


def test_the_input_scale_search_and_a_second_fit_start_afresh():
    series = np.sin(np.arange(400) / 5) + np.sin(np.arange(400) / 3)
    model = RLSESNRegressor(30, random_state=0).fit(series, -series).fit(series[:-1], series[1:])
    ridge = ESNRegressor(30, alpha=1e-4, random_state=0).fit(series[:-1], series[1:])
    assert_allclose(model.forecast(series, 20), ridge.forecast(series, 20), atol=1e-5)
