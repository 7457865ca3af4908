"""Imports point one way."""

import ast

import pytest

from randnets._folders import PACKAGE

MODELS = {"models", "baselines", "process"}
MAPS = {"readout", "features", "reservoirs"}
FORBIDDEN = {
    **dict.fromkeys(MAPS, MODELS | {"cli", "compare", "study"}),
    **dict.fromkeys(MODELS, frozenset({"cli", "compare", "study"})),
    "compare": {"cli"},
    **dict.fromkeys(["study", "datasets"], MODELS | MAPS | {"cli", "compare"}),
}


@pytest.mark.parametrize("part", sorted(FORBIDDEN))
def test_imports_point_one_way(part):
    imported = {
        node.module.split(".")[1]
        for path in (PACKAGE / part).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("randnets.")
    }
    assert imported and not imported & FORBIDDEN[part]
