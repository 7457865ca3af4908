"""The catalogue as a page of the book."""

from randnets.datasets._catalogue import Arrival, Entry, catalogue

_HEADINGS: dict[Arrival, str] = {
    "bundled": "Bundled",
    "scikit-learn": "From scikit-learn",
    "generated": "Generated",
    "downloaded": "Downloaded",
}


def catalogue_markdown() -> str:
    """Render the catalogue as Markdown: an overview table, then each set's credits.

    Returns
    -------
    str
        Text whose headings start at level three.

    Examples
    --------
    >>> print(catalogue_markdown().splitlines()[0])
    | Name | Task | Shape | Classes |
    """
    groups = {
        heading: [entry for entry in catalogue() if entry.arrival == arrival]
        for arrival, heading in _HEADINGS.items()
    }
    table = ["| Name | Task | Shape | Classes |", "|---|---|--:|--:|"]
    credits = []
    for heading, entries in groups.items():
        table += [f"| **{heading}** | | | |", *map(_table_row, entries)]
        credits += [f"### {heading}", *map(_credit, entries)]
    return "\n\n".join(["\n".join(table), *credits]) + "\n"


def _table_row(entry: Entry) -> str:
    rows, columns = entry.shape
    return f"| `{entry.name}` | {entry.task} | {rows:,} × {columns} | {entry.n_classes or ''} |"


def _credit(entry: Entry) -> str:
    split = f"the first {entry.train_rows:,} rows are for training" if entry.train_rows else ""
    facts = {
        "Credit": entry.creators,
        "Cite": entry.citation,
        "Source": entry.source,
        "Taken from": entry.taken_from,
        "Licence": entry.licence,
        "Split": split,
        "Note": entry.note,
    }
    items = [f"- *{label}:* {text}" for label, text in facts.items() if text]
    return "\n".join([f"**{entry.title}** (`{entry.name}`)", "", *items])
