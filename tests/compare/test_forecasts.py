import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from randnets import ESNRegressor
from randnets.compare import Forecaster, Naive, compare_forecasts, entrants, regular_series


@pytest.mark.parametrize(
    ("step", "season"),
    [("h", 24), ("15min", 96), ("D", 7), ("B", 5), ("W", 52), ("ME", 12), ("QS", 4), ("YS", 1)],
)
def test_shuffled_rows_with_a_gap_and_a_copy(step, season):
    frame = pd.DataFrame({"when": pd.date_range("2023-01-02", periods=30, freq=step)})
    frame = frame.assign(y=np.arange(30.0)).drop(index=7)
    series = regular_series(pd.concat([frame, frame[:1]]).sample(frac=1, random_state=0), "y")
    np.testing.assert_array_equal(series, [np.nan if n == 7 else n for n in range(30)])
    assert series.attrs["season"] == season


@pytest.mark.parametrize(
    "years", [[2003, 2002, 2001], [2002, 2002, 2001], ["Q2 2002", "Q1 2002", "Q4 2001"]]
)
def test_newest_first(years):
    frame = pd.DataFrame({"Year": years, "y": [3, 2, 1]})
    assert regular_series(frame, "y").tolist() == [1, 2, 3]


def test_two_values_at_one_time_are_refused():
    frame = pd.DataFrame({"day": ["2024-01-01", "2024-01-02", "2024-01-02"], "y": [1, 2, 3]})
    with pytest.raises(ValueError, match=r"repeats 2024-01-02.* row 2"):
        regular_series(frame, "y")


@pytest.mark.parametrize("changes", [False, True])
@pytest.mark.parametrize(
    ("model", "lags"), [(LinearRegression(), 3), (ESNRegressor(n_hidden=20, random_state=0), None)]
)
def test_a_forecast_sees_nothing_from_its_origin_on(model, lags, changes):
    series = np.sin(np.arange(260) / 3)
    fitted = Forecaster(model, lags, changes).fit(series[:200])
    np.testing.assert_allclose(fitted.forecast(series[:200], 3), series[200:203], atol=0.02)
    series[229] = np.nan
    np.testing.assert_allclose(
        fitted.forecast_from(series, [210, 230], 5),
        [fitted.forecast(series[:origin], 5) for origin in (210, 230)],
    )


def test_errors_on_a_ramp_are_known(monkeypatch):
    everyone = entrants.for_series
    monkeypatch.setattr(entrants, "for_series", lambda *arguments: everyone(*arguments)[:4])
    result = compare_forecasts(pd.DataFrame({"y": np.arange(100)}), "y", horizon=3, season=4)
    assert result.ranking.loc[["Naive", "Seasonal naive"], "mae"].tolist() == [2, 4]
    assert result.winner == "Linear AR"
    assert result.trials["n_train"].unique().tolist() == [50, 60, 70, 80, 90]
    np.testing.assert_array_equal(Naive().forecast([1, 2, np.nan], 2), [2, 2])
    with pytest.raises(ValueError, match="--horizon of at most 10"):
        compare_forecasts(pd.DataFrame({"y": np.arange(100)}), "y", horizon=11)
