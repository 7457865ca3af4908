"""The protocol of the process network chapter. Recognition rates are in per cent."""

import warnings
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import ParameterGrid, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from randnets import (
    BasisExpansion,
    ELMClassifier,
    ELMRegressor,
    ProcessNetworkClassifier,
    ProcessNetworkRegressor,
)
from randnets.datasets import load, make_waveforms
from randnets.study import Study, Trial, median_seconds, seed_from, time_on_one_thread

study = Study(__file__)

WAVEFORMS = "waveforms"
RUNS, PAPER_RUNS, VARIED_RUNS, TUNING_RUNS = range(100), range(10), range(20), range(100, 105)
EPSILON, MAX_ITER, WIDE = 0.05, 3000, 4
RATES = (0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.6, 1.0)

STATED = {
    "basis": "walsh",
    "n_basis": 32,
    "n_hidden": 1,
    "fit_intercept": False,
    "init": "uniform",
    "target_error": EPSILON,
    "interval": 30,
    "switch_threshold": 0.05,
    "max_iter": MAX_ITER,
}
ASSUMED = {
    "activation": "sigmoid",
    "scaling": None,
    "weight_decay": 0.0,
    "rate_decay": 1 / MAX_ITER,
    "switch_rule": "absolute",
}
CODES = (0.0, 0.5, 1.0)

WALSH, FOURIER = "Walsh descent", "Fourier descent"
HYBRID, DAMPED, NEWTON, DAMPED_NEWTON = "Hybrid", "Damped hybrid", "Newton", "Damped Newton"
LM, LBFGS = "Levenberg-Marquardt", "L-BFGS"
ALGORITHMS: dict[str, dict[str, Any]] = {
    WALSH: {"solver": "gradient"},
    FOURIER: {"solver": "gradient", "basis": "fourier"},
    HYBRID: {"solver": "hybrid", "damped": False},
    DAMPED: {"solver": "hybrid"},
    NEWTON: {"solver": "newton", "damped": False},
    DAMPED_NEWTON: {"solver": "newton"},
    LM: {"solver": "lm"},
    LBFGS: {"solver": "lbfgs"},
}
TIMED = (WALSH, FOURIER, HYBRID, DAMPED, LM, LBFGS)

# A reading changes the network, the generator (under "signals") or the classes' target codes.
LITERAL, WIDER = "1-32-1", f"{WIDE} neurons"
NETWORKS = {LITERAL: {}, WIDER: {"n_hidden": WIDE}}
SWITCHING = {
    **{f"ΔL = {value}": {"interval": value} for value in (3, 10, 100, 300)},
    **{f"θ = {value:g}": {"switch_threshold": value} for value in (0.005, 0.5)},
    "ΔE/ΔL < θ": {"switch_threshold": 0.05 * 30},
    "ΔE/E < θ": {"switch_rule": "relative"},
}
ASSUMPTIONS = {
    **{f"noise {value:g}": {"signals": {"noise": value}} for value in (0, 0.05, 0.1)},
    **{f"{value} segments": {"signals": {"n_segments": value}} for value in (2, 5)},
    "512 points": {"signals": {"n_points": 512}},
    "exponentials": {"signals": {"growth": "exponential"}},
    "sawtooth": {"signals": {"sawtooth": True}},
    "codes 1, 2, 3": {"codes": (1.0, 2.0, 3.0)},
    "codes 0.1, 0.5, 0.9": {"codes": (0.1, 0.5, 0.9)},
    "tanh": {"activation": "tanh"},
    "constant step": {"rate_decay": 0.0},
    "adaptive step": {"learning_rate": "auto", "rate_decay": 0.0},
    "E is half the sum": {"target_error": 2 * EPSILON, "switch_threshold": 2 * 0.05},
    "E is the mean": {"target_error": 40 * EPSILON, "switch_threshold": 40 * 0.05},
}
READINGS: dict[str, dict[str, Any]] = NETWORKS | SWITCHING | ASSUMPTIONS

WORST = {"iterations": MAX_ITER, "log_error": np.inf, "test": 0.0}
# Long runs amplify rounding, so their medians are compared, with this much room.
TOLERANCE = {"iterations": 30, "log_error": 0.1, "test": 5.0, "switches": 1}


# The paper's experiment


def signals(trial: Trial) -> list[np.ndarray]:
    """X_train, X_test, y_train, y_test: 60 fresh signals, split at random into 40 and 20."""
    options = READINGS[trial.settings.get("reading", LITERAL)].get("signals", {})
    return drawn_signals(trial.split_seed, **options)


@cache
def drawn_signals(seed: int, **options: Any) -> list[np.ndarray]:
    X, y = make_waveforms(random_state=seed, **options)
    train, test = np.split(np.random.RandomState(seed + 1).permutation(60), [40])
    return [X[train], X[test], y[train], y[test]]


def codes(trial: Trial) -> np.ndarray:
    return np.array(READINGS[trial.settings["reading"]].get("codes", CODES))


def network(trial: Trial) -> ProcessNetworkRegressor:
    """In one run, every algorithm starts from the same numbers."""
    reading = READINGS[trial.settings["reading"]]
    changes = {name: value for name, value in reading.items() if name not in ("signals", "codes")}
    settings = {**STATED, **ASSUMED, **ALGORITHMS[trial.model], **trial.tuned, **changes}
    return ProcessNetworkRegressor(random_state=seed_from("start", trial.seed), **settings)


def fit_quietly(model: BaseEstimator, X: np.ndarray, y: np.ndarray) -> Any:
    """Failure to converge is a measurement here."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(X, y)


def trained(trial: Trial) -> ProcessNetworkRegressor:
    X, _, y, _ = signals(trial)
    return fit_quietly(network(trial), X, codes(trial)[y])


def train_and_test(trial: Trial) -> dict[str, Any]:
    """A run that does not reach ε is charged all its iterations, even if it stopped early."""
    model, (_, X_test, _, y_test) = trained(trial), signals(trial)
    error = model.error_history_[-1]
    if not np.isfinite(error):
        return {"status": "diverged", "switches": len(model.switches_)}
    nearest = np.abs(model.predict(X_test)[:, None] - codes(trial)).argmin(axis=1)
    return {
        "iterations": model.n_iter_ if model.converged_ else MAX_ITER,
        "log_error": np.log10(max(error, 1e-16)),  # some fits are exact
        "test": 100 * np.mean(nearest == y_test),
        "switches": len(model.switches_),
    }


def step_trials() -> Iterator[Trial]:
    cases = [*product((WALSH, FOURIER), NETWORKS), *product([WALSH], ASSUMPTIONS)]
    for (model, reading), seed in product(cases, TUNING_RUNS):
        yield Trial(model, WAVEFORMS, seed, {"reading": reading}, chaotic=True)


@study.experiment(step_trials, tolerance=0.5)
def steps(trial: Trial) -> dict[str, float]:
    """Each step's cost on signals that no other run sees: log(error left × iterations used)."""

    def cost(rate: float) -> float:
        model = trained(Trial(trial.model, WAVEFORMS, trial.seed, trial.settings, step(rate)))
        left = np.clip(model.error_history_[-1] / model.target_error, 1, 1e3)
        return np.log(left * (model.n_iter_ if model.converged_ else MAX_ITER))

    return {f"cost at {rate:g}": cost(rate) for rate in RATES}


def step(rate: float) -> dict[str, float]:
    return {"learning_rate": rate}


@cache
def best_rates() -> dict[tuple[str, str], float]:
    columns = [f"cost at {rate:g}" for rate in RATES]
    costs = study.run("steps").groupby(["model", "reading"])[columns].mean()
    return {case: RATES[row.argmin()] for case, row in costs.iterrows()}


def run_of(model: str, reading: str, seed: int) -> Trial:
    """The hybrids descend with the step that was tuned for Walsh descent."""
    descent = FOURIER if model == FOURIER else WALSH
    rate = best_rates()[descent, LITERAL if reading in SWITCHING else reading]
    return Trial(model, WAVEFORMS, seed, {"reading": reading}, step(rate), chaotic=True)


def runs_of(*axes: Any) -> Iterator[Trial]:
    return (run_of(*case) for case in product(*axes))


@study.experiment(lambda: runs_of(ALGORITHMS, NETWORKS, RUNS), worst=WORST, tolerance=TOLERANCE)
def training(trial: Trial) -> dict[str, Any]:
    return train_and_test(trial)


def varied_trials() -> Iterator[Trial]:
    yield from runs_of((HYBRID, DAMPED), SWITCHING, VARIED_RUNS)
    yield from runs_of((WALSH, HYBRID, DAMPED), ASSUMPTIONS, VARIED_RUNS)


@study.experiment(varied_trials, worst=WORST, tolerance=TOLERANCE)
def sensitivity(trial: Trial) -> dict[str, Any]:
    return train_and_test(trial)


def time_fit(trial: Trial, model: BaseEstimator, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """One whole fit, on one thread: the matrices are too small for more."""
    return time_on_one_thread(trial, lambda: fit_quietly(model, X, y))


def timing_trials() -> Iterator[Trial]:
    """Run by run, so that a change in the machine's load falls on all algorithms alike."""
    for seed in RUNS:
        yield from runs_of(TIMED, NETWORKS if seed in VARIED_RUNS else [LITERAL], [seed])


@study.experiment(timing_trials, alone=True)
def timings(trial: Trial) -> dict[str, float]:
    X, _, y, _ = signals(trial)
    return time_fit(trial, network(trial), X, codes(trial)[y])


def integral_trials() -> Iterator[Trial]:
    for basis, seed in product(("walsh", "fourier", "legendre", "haar"), range(3)):
        yield Trial(basis, WAVEFORMS, seed)


@study.experiment(integral_trials)
def integrals(trial: Trial) -> dict[str, float]:
    """The network on coefficients, against its defining integrals taken by Gauss's rule."""
    X, X_test, y, _ = signals(trial)
    model = ProcessNetworkRegressor(trial.model, 32, WIDE, random_state=trial.model_seed).fit(X, y)
    grid = np.linspace(0, 1, X.shape[1])
    edges = np.union1d(grid, np.linspace(0, 1, 33))  # the integrand is smooth between these
    nodes, weights = np.polynomial.legendre.leggauss(17)
    halves = np.diff(edges)[:, None] / 2
    times, dt = (edges[:-1, None] + halves * (nodes + 1)).ravel(), (halves * weights).ravel()
    curves = np.array([np.interp(times, grid, curve) for curve in X_test])
    sums = (curves * dt) @ model.weight_functions(times)[..., 0].T
    outputs = np.tanh(sums - model.thresholds_) @ model.output_weights_ + model.intercept_
    return {"gap": np.abs(outputs[:, 0] - model.predict(X_test)).max()}


# The fair fight

SETS = {
    "Waveforms": WAVEFORMS,
    "GunPoint": "gunpoint",
    "ItalyPowerDemand": "italy_power_demand",
    "Tecator": "tecator",
}
REGRESSION = "Tecator"
SPLITS, FAIR_TERMS = range(20), 16
DESCENT, LINEAR = "Gradient descent", "Logistic or ridge regression"
RANDOM, RANDOM_SMALL = "Random weights, 500 units", "Random weights, equal size"
DEFAULT, DEFAULT_RANDOM = "Default process network", "Default random weights"
SOLVERS = {DESCENT: "gradient", DAMPED: "hybrid", LM: "lm", LBFGS: "lbfgs"}
PENALTIES = {"weight_decay": (0.3, 0.03, 3.0)}  # ties go to the first
SCALES = {"weight_scale": (0.1, 0.03, 0.3)}
GRIDS: dict[str, dict[str, Any]] = {
    DESCENT: PENALTIES | {"learning_rate": ("auto", 1e-4, 1e-3)},
    **dict.fromkeys((DAMPED, LM, LBFGS), PENALTIES),
    **dict.fromkeys((RANDOM_SMALL, RANDOM), SCALES),
    LINEAR: {"penalty": (0.3, 0.003, 30.0)},
    DEFAULT: {},
    DEFAULT_RANDOM: {},
}


@cache
def distinct_rows(dataset: str) -> np.ndarray:
    """Tecator repeats rows."""
    return np.sort(np.unique(load(SETS[dataset]).X, axis=0, return_index=True)[1])


def split(trial: Trial) -> list[np.ndarray]:
    """A random split with as many training curves as the set's official one."""
    if trial.dataset == "Waveforms":
        X, y = make_waveforms(340, random_state=trial.split_seed)
        return [X[:40], X[40:], y[:40], y[40:]]
    data, distinct = load(SETS[trial.dataset]), distinct_rows(trial.dataset)
    size = round(data.train_rows * len(distinct) / len(data.X))
    X, y = data.X[distinct], data.y[distinct]
    return train_test_split(X, y, train_size=size, random_state=trial.split_seed)


def contender(trial: Trial, X: np.ndarray, y: np.ndarray, **chosen: Any) -> BaseEstimator:
    """All tuned models see the same inputs: centred coefficients, divided by one number."""
    regression, seed = trial.dataset == REGRESSION, seed_from("start", trial.seed)
    process = ProcessNetworkRegressor if regression else ProcessNetworkClassifier
    elm = ELMRegressor if regression else ELMClassifier
    if trial.model == DEFAULT:
        return process(random_state=seed)
    if trial.model == DEFAULT_RANDOM:
        return make_pipeline(BasisExpansion(), elm(random_state=seed))
    if trial.model in SOLVERS:
        solver = SOLVERS[trial.model]
        return process("legendre", FAIR_TERMS, WIDE, solver=solver, random_state=seed, **chosen)
    expansion = BasisExpansion("legendre", FAIR_TERMS)
    coefficients = expansion.fit_transform(X)
    mean, spread = coefficients.mean(axis=0), np.sqrt(coefficients.var(axis=0).mean())
    if trial.model == LINEAR:
        penalty = chosen["penalty"]
        last = Ridge(penalty) if regression else LogisticRegression(C=1 / penalty, max_iter=1000)
    else:
        n_outputs = 1 if regression else len(np.unique(y))
        equal = WIDE * (FAIR_TERMS + 1) // n_outputs + WIDE  # as many trained weights
        units = 500 if trial.model == RANDOM else equal
        last = elm(units, scaling=None, random_state=seed, **chosen)
    return make_pipeline(expansion, FunctionTransformer(lambda c: (c - mean) / spread), last)


def fair_trials() -> Iterator[Trial]:
    return (Trial(*case, chaotic=True) for case in product(GRIDS, SETS, SPLITS))


@study.experiment(fair_trials, tolerance={"score": 0.3})
def fair_fight(trial: Trial) -> dict[str, Any]:
    """Tune on the last third of the training curves. The score is accuracy, or Tecator's RMSE."""
    X, X_test, y, y_test = split(trial)
    cut = 2 * len(y) // 3

    def validate(point: dict[str, Any]) -> float:
        model = fit_quietly(contender(trial, X[:cut], y[:cut], **point), X[:cut], y[:cut])
        return model.score(X[cut:], y[cut:])

    points = list(ParameterGrid(GRIDS[trial.model]))
    best = max(points, key=validate) if len(points) > 1 else points[0]
    predicted = fit_quietly(contender(trial, X, y, **best), X, y).predict(X_test)
    if trial.dataset == REGRESSION:
        return {"score": root_mean_squared_error(y_test, predicted)}
    return {"score": 100 * np.mean(predicted == y_test)}


def fair_timing_trials() -> Iterator[Trial]:
    return (Trial(*case) for case in product(GRIDS, SETS, range(3)))


@study.experiment(fair_timing_trials, alone=True)
def fair_timings(trial: Trial) -> dict[str, float]:
    """One fit at the first point of the model's grid."""
    X, _, y, _ = split(trial)
    model = contender(trial, X, y, **ParameterGrid(GRIDS[trial.model])[0])
    return time_fit(trial, model, X, y)


def size_trials() -> Iterator[Trial]:
    return (Trial(DEFAULT, WAVEFORMS, 0, {"curves": n}) for n in (500, 1500, 5000))


@study.experiment(size_trials, alone=True)
def sizes(trial: Trial) -> dict[str, float]:
    X, y = make_waveforms(trial.settings["curves"], 512, random_state=trial.split_seed)
    model = ProcessNetworkClassifier(random_state=trial.model_seed)
    seconds = median_seconds(lambda: model.fit(X, y), repeats=1, kind=trial.model)
    return {"fit_seconds": seconds, "iteration_seconds": seconds / model.n_iter_}
