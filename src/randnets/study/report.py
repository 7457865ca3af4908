"""Tables and quoted numbers for a chapter's notebook."""

from collections.abc import Mapping
from html import escape

import pandas as pd
from IPython.display import HTML, display

from randnets.study.claims import Verdict
from randnets.study.runner import Study

# Our own questions replicate nothing, so they are answered in other words.
_ANSWERS = {"replicated": "holds", "not replicated": "does not hold"}
_ORIGINS = {"identity": "identity", "external": "other authors' result", "ours": "our question"}


def _scrolling(html: str) -> str:
    return f'<div class="randnets-table">{html}</div>'


def table(frame: pd.DataFrame, caption: str = "", number: str = ".2f", index: bool = True) -> HTML:
    """A table that scrolls sideways on a narrow screen. Its text stays text."""
    shown = frame.rename_axis(index=[None] * frame.index.nlevels).rename_axis(
        columns=[None] * frame.columns.nlevels
    )
    html = shown.to_html(
        float_format=lambda value: format(value, number), na_rep="–", index=index, border=0
    )
    heading = f'<p class="randnets-caption">{escape(caption)}</p>' if caption else ""
    return HTML(heading + _scrolling(html))


def quote(**values: object) -> None:
    """Make each value available to the prose as ``{glue:text}`name```."""
    for name, value in values.items():
        # The form that myst_nb.glue writes, without the second it takes to import Sphinx.
        prefix = "application/papermill.record/"
        metadata = {"scrapbook": {"name": name, "mime_prefix": prefix}}
        text = repr(str(value)) if isinstance(value, str) else str(value)  # read as a literal
        display({f"{prefix}text/plain": text}, raw=True, metadata=metadata)


def _wording(verdict: Verdict) -> str:
    is_ours = verdict.claim.kind == "ours"
    return _ANSWERS.get(verdict.outcome, verdict.outcome) if is_ours else verdict.outcome


def _verdict_row(verdict: Verdict) -> str:
    claim = verdict.claim
    origin = [_ORIGINS[claim.kind]] if claim.kind in _ORIGINS else []
    source = "; ".join([*origin, claim.where, claim.basis])
    note = f"{claim.not_testable or claim.test} ({source})"
    measured = ""
    if verdict.evidence is not None:
        estimate, _, bounds = f"{verdict.evidence:.4g}".partition(" ")
        measured = f"{estimate}<small>{bounds}</small><small>needs: {escape(claim.region)}</small>"
    style = verdict.outcome.replace(" ", "-")
    return (
        f"<tr><th>{escape(claim.id)}</th>"
        f"<td>{escape(claim.statement)}<small>{escape(note)}</small></td><td>{measured}</td>"
        f'<td><span class="verdict {style}">{_wording(verdict)}</span></td></tr>'
    )


def show_verdicts(verdicts: list[Verdict]) -> None:
    """Show the verdict table, and store the verdicts in the notebook for the scoreboard.

    The prose can then quote ``verdict-ID`` and ``evidence-ID``.
    """
    head = "<tr><th></th><th>Claim</th><th>We measured</th><th>Verdict</th></tr>"
    body = "\n".join(map(_verdict_row, verdicts))
    html = f'<table class="verdicts"><thead>{head}</thead><tbody>{body}</tbody></table>'
    stored = {"randnets_verdicts": [verdict.as_dict() for verdict in verdicts]}
    display({"text/html": _scrolling(html)}, raw=True, metadata=stored)
    quote(**{f"verdict-{v.claim.id}": _wording(v) for v in verdicts})
    quote(**{f"evidence-{v.claim.id}": f"{v.evidence:.3g}" for v in verdicts if v.evidence})


def show_provenance(study: Study, results: Mapping[str, pd.DataFrame]) -> None:
    """Show which trials were rerun, which were read from the record, and where that was made."""
    counts = {
        name: {
            "trials": len(rows),
            "failed or diverged": int((rows["status"] != "ok").sum()),
            "read from the record": int(rows["recorded"].sum()),
            "at commit": ", ".join(rows.loc[rows["recorded"], "commit"].unique()),
        }
        for name, rows in results.items()
    }
    display(table(pd.DataFrame(counts).T, "The trials behind this page"))
    runs = {
        commit: {
            "date": run["date"],
            "CPU": run["cpu"],
            "BLAS": ", ".join(run["blas"]),
            "versions": ", ".join(
                map(" ".join, {"Python": run["python"], **run["versions"]}.items())
            ),
        }
        for commit, run in study.record.provenance().items()
    }
    display(table(pd.DataFrame(runs).T, "Where the record was computed"))
