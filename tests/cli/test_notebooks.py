"""Notebooks that run side by side."""

import os

import nbformat
import pandas as pd
import psutil
import pytest

from randnets.cli.notebooks import Job, execute

# The two chapters wait for each other in their first trial.
PROTOCOL = """
import os, pathlib, time
from randnets.study import Study, Trial

study, name, root = Study(__file__), pathlib.Path.cwd().name, pathlib.Path.cwd().parent

def log(kind):
    start = time.time()
    time.sleep(0.02)
    with open(root / "log.csv", "a") as file:
        print(name, kind, start, time.time(), sep=",", file=file)
    return {}

@study.experiment(lambda: [Trial("m", "d", seed) for seed in range(80 if name == "long" else 5)])
def shared(trial):
    (root / f"{name} began").touch()
    while len(list(root.glob("* began"))) < 2:
        time.sleep(0.01)
    return log("shared")

@study.experiment(lambda: [Trial("m", "d", seed) for seed in range(10)], alone=True)
def timed(trial):
    return log("alone")
"""


def job(folder, cell, **variables):
    folder.mkdir()
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    nbformat.write(notebook, folder / "chapter.ipynb")
    cache = {"RANDNETS_CACHE": str(folder / "cache")}
    return Job(folder.name, folder / "chapter.ipynb", cache | variables)


def test_chapters_overlap_but_a_timed_trial_overlaps_nothing(tmp_path, capsys):
    cell = "from experiments import *\nlog('cell'); study.run_all(); log('cell'); 1 + 1"
    jobs, done = [job(tmp_path / name, cell, RANDNETS_JOBS="2") for name in ("long", "short")], []
    for chapter in jobs:
        chapter.path.with_name("experiments.py").write_text(PROTOCOL)
    assert execute(jobs, 2, done.append) == [] and len(done) == 2
    log = pd.read_csv(tmp_path / "log.csv", names=["name", "kind", "start", "end"])
    assert log["kind"].value_counts().to_dict() == {"shared": 85, "alone": 20, "cell": 4}
    pairs = log.query("name == 'long'").merge(log.query("name == 'short'"), how="cross")
    overlapping = pairs.query("start_x < end_y and start_y < end_x")
    assert {*overlapping["kind_x"], *overlapping["kind_y"]} - {"cell"} == {"shared"}
    # The long experiment gave way in its midst.
    assert len(pairs.query("kind_x == 'shared' and kind_y == 'alone' and start_x > end_y"))
    printed = capsys.readouterr().err
    assert "long: shared: 100%" in printed and "\r" not in printed
    (cell,) = nbformat.read(jobs[0].path, as_version=4).cells
    assert (cell.execution_count, cell.outputs[0]["data"]["text/plain"]) == (1, "2")


@pytest.mark.parametrize(
    ("ending", "error", "message"),
    [
        ("1 / 0", RuntimeError, "(?s)second failed.*ZeroDivisionError"),
        ("os._exit(1)", RuntimeError, "second failed: its Python process died"),
        (f"os.kill({os.getpid()}, 2); time.sleep(600)", KeyboardInterrupt, None),
    ],
    ids=["error", "death", "Ctrl-C"],
)
def test_a_failure_or_an_interrupt_stops_every_notebook(tmp_path, ending, error, message):
    start = "import os, pathlib, time\nmark = pathlib.Path('../pid')\n"
    jobs = [
        job(tmp_path / "first", start + "mark.write_text(str(os.getpid())); time.sleep(600)"),
        job(tmp_path / "second", f"{start}while not mark.exists(): time.sleep(0.05)\n{ending}"),
    ]
    with pytest.raises(error, match=message):
        execute(jobs, 2, pytest.fail)
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
