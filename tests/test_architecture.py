"""Imports point one way, and every public name is documented."""

import ast

import pytest

import randnets
from randnets._folders import PACKAGE, content_folder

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


def test_every_public_name_is_in_the_reference():
    text = "".join(page.read_text("utf-8") for page in content_folder().glob("book/api/*.md"))
    documented = {
        line.split()[-1].split(".")[-1] for line in text.splitlines() if ".. auto" in line
    }
    assert set(randnets.__all__) <= documented
