"""The verdicts that the chapters' notebooks hold, gathered for the terminal and the front page."""

import json
import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

_COLUMNS = {
    "The paper's findings": "empirical",
    "Identities": "identity",
    "Other authors' results": "external",
}


def chapters(root: Path) -> list[Path]:
    """The notebooks under ``replications``."""
    found = (root / "replications").rglob("*.ipynb")
    return sorted(path for path in found if path.parent.name != ".ipynb_checkpoints")


def paper_of(notebook: Path, root: Path) -> str:
    return notebook.relative_to(root / "replications").parts[0]


def stored_verdicts(notebook: Path, root: Path) -> list[dict[str, Any]]:
    return [
        {"paper": paper_of(notebook, root), **verdict}
        for cell in json.loads(notebook.read_bytes())["cells"]
        for output in cell.get("outputs", [])
        for verdict in output.get("metadata", {}).get("randnets_verdicts", [])
    ]


def as_text(verdicts: list[dict[str, Any]]) -> str:
    lines = []
    for verdict in verdicts:
        start = f"{verdict['paper']:<10} {verdict['id']:<14} {verdict['verdict']:<15}"
        statement = "(our question) " * (verdict["kind"] == "ours") + verdict["statement"]
        indent = " " * len(start)
        lines += textwrap.wrap(statement, 100, initial_indent=start, subsequent_indent=indent)
    return "\n".join(lines)


def scoreboard(root: Path) -> str:
    """A Markdown table that counts each chapter's verdicts by kind of claim."""
    from randnets.study.claims import OUTCOMES

    by_page = {
        path.relative_to(root).with_suffix("").as_posix(): stored_verdicts(path, root)
        for path in chapters(root)
    }
    kinds = {verdict["kind"] for verdicts in by_page.values() for verdict in verdicts}
    columns = {title: kind for title, kind in _COLUMNS.items() if kind in kinds}
    rows = [["Chapter", *columns], ["---"] * (len(columns) + 1)]
    for page in sorted(by_page, key=(root / "_toc.yml").read_text("utf-8").find):
        counts = Counter((verdict["kind"], verdict["verdict"]) for verdict in by_page[page])
        cells = [
            " ".join(
                f'<span class="verdict {outcome.replace(" ", "-")}">{count} {outcome}</span>'
                for outcome in OUTCOMES
                if (count := counts[kind, outcome])
            )
            for kind in columns.values()
        ]
        rows.append([f"{{doc}}`/{page}`", *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
