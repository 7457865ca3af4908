"""Neural networks with random weights: a fixed feature map, then a linear read-out."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Public names load on first use, so that importing the package or asking the command for help
# does not wait for scikit-learn or numba.
_MODULES = {
    "baselines.levenberg": ["LMCascadeClassifier", "LMCascadeRegressor"],
    "compare": ["compare_forecasts", "compare_table"],
    "features.cascade": ["RandomCascade"],
    "features.embedding": ["ELMEmbedding"],
    "features.encoders": ["SparseELMAutoencoder"],
    "features.stacked": ["RandomStack"],
    "models.autoencoded": ["HELMClassifier", "HELMRegressor", "MLELMClassifier", "MLELMRegressor"],
    "models.constructive": [
        "CascadeClassifier",
        "CascadeRegressor",
        "ConstructiveELMClassifier",
        "ConstructiveELMRegressor",
    ],
    "models.dbn_elm": ["DBNELMClassifier"],
    "models.deep": [
        "DeepELMClassifier",
        "DeepELMRegressor",
        "DeepRVFLClassifier",
        "DeepRVFLRegressor",
    ],
    "models.kernel": ["KernelELMClassifier", "KernelELMRegressor"],
    "models.no_prop": ["NoPropClassifier", "NoPropRegressor"],
    "models.search": ["ELMClassifierCV", "ELMRegressorCV", "RVFLClassifierCV", "RVFLRegressorCV"],
    "models.serial": ["StackedELMClassifier", "StackedELMRegressor"],
    "models.shards": ["merge_shards"],
    "models.two_layer": ["TwoLayerELMClassifier", "TwoLayerELMRegressor"],
    "baselines.elman": ["ElmanRegressor"],
    "baselines.pretrained": ["DBNClassifier", "SAEClassifier"],
    "features.autoencoder": ["ELMAutoencoder"],
    "features.dense": ["RandomLayer"],
    "features.expansion": ["BasisExpansion"],
    "features.fuzzy": ["FuzzyLayer"],
    "models.bpdc": ["BPDCRegressor"],
    "models.elm": ["ELMClassifier", "ELMRegressor", "RVFLClassifier", "RVFLRegressor"],
    "models.esn": ["ESNRegressor"],
    "models.esn_classifier": ["ESNClassifier"],
    "models.ft_dselm": ["FTDSELMClassifier"],
    "models.fuzzy": ["BLDFISClassifier", "BLDFISRegressor", "FARVFLClassifier", "FARVFLRegressor"],
    "models.lsm": ["LSMClassifier"],
    "models.mlesn": ["DESNRegressor", "GESNRegressor", "MLESNRegressor"],
    "models.rls": ["RLSESNRegressor"],
    "process.network": ["ProcessNetworkClassifier", "ProcessNetworkRegressor"],
    "reservoirs.reservoir": ["DivergenceError"],
    "reservoirs.spiking.liquid": ["LiquidTransformer"],
    "reservoirs.transformer": ["ReservoirTransformer"],
    "study.newcomer": ["compare_model"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'randnets' has no attribute {name!r}")
    return getattr(import_module(f"randnets.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
