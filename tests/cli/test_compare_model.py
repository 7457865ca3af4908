import os
import sys
from argparse import Namespace

import pandas as pd
import pytest

from randnets.cli import main
from randnets.cli.compare_model import estimator_from, grid_from

SOURCE = """
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

def build():
    return DummyClassifier(strategy="constant", constant=0)

piped = make_pipeline(SVC())
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(SOURCE)
    (tmp_path / "broken.py").write_text("1 / 0")
    (tmp_path / "json.py").write_text(SOURCE)
    yield tmp_path
    sys.modules.pop("mine", None)


def compare(model, *options):
    return main(["compare", "--model", model, "--paper", "ft_dselm", "--sets", "MON", *options])


def yours():
    return pd.read_csv("randnets-out/ft_dselm/trials.csv").query("not recorded")


def test_an_edit_shows_even_if_the_file_keeps_its_size_and_time(folder, capsys):
    assert compare("mine:build") == 0
    assert "DummyClassifier (yours)" in capsys.readouterr().out
    first, file = yours()["test"], folder / "mine.py"
    stamp = file.stat()
    file.write_text(SOURCE.replace("constant=0", "constant=1"))
    os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    del sys.modules["mine"]  # as in a new process
    assert compare("mine.py:build") == 0
    assert (first != 50).any() and (first + yours()["test"]).tolist() == pytest.approx([100] * 10)


def test_text_stays_text_and_numbers_stay_numbers():
    arguments = ["--model", "sklearn.linear_model:Ridge", "--name", "=1+1", "--sets", "laser"]
    assert main(["compare", "--paper", "survey/recurrent", *arguments]) == 0
    rows = pd.read_csv("randnets-out/survey/recurrent/trials.csv").query("not recorded")
    assert set(rows["model"]) == {"'=1+1 (yours)"} and (rows["log_error"] < 0).all()


def test_a_failed_write_leaves_the_earlier_trials(folder, monkeypatch):
    def half(self, path, **options):
        path.write_text("half")
        raise OSError("The disk is full.")

    compare("mine:build")
    monkeypatch.setattr(pd.DataFrame, "to_csv", half)
    assert compare("mine:piped") == 1
    assert set(yours()["model"]) == {"DummyClassifier (yours)"}
    assert [path.name for path in folder.glob("randnets-out/ft_dselm/*")] == ["trials.csv"]


def test_a_model_that_always_fails_exits_with_one(capsys):
    assert compare("sklearn.svm:SVC", "--param", "kernel=odd") == 1
    assert "10 of your trials failed" in capsys.readouterr().out
    assert yours()["exception"].str.contains("'odd'").all()


def test_values_are_read_as_people_write_them():
    words = ["svc__C=1e2", "svc__shrinking=false", "svc__kernel=poly"]
    svc = estimator_from(Namespace(model="mine:piped", param=words))[0]
    assert (svc.C, svc.shrinking, svc.kernel) == (100, False, "poly")
    grid = grid_from(Namespace(grid=["a=[1, None]", "b=newton-cg,lbfgs", "c=-1"]))
    assert grid == {"a": [1, None], "b": ["newton-cg", "lbfgs"], "c": [-1]}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sklearn.svm.SVC"], "takes MODULE:CLASS"),
        (["nowhere:Model"], "No module named 'nowhere'"),
        (["broken:Model"], "Cannot import broken. ZeroDivisionError"),
        (["json.py:build"], "has the name of another module"),
        (["mine:Model"], "no 'Model' in mine"),
        (["sklearn.svm:SVC", "--param", "c=1"], "unexpected keyword argument 'c'"),
        (["sklearn.svm:SVC", "--param", "C"], "takes NAME=VALUE"),
        (["sklearn.svm:SVC", "--grid", "C=1,,2"], "cannot read"),
        (["sklearn.svm:SVC", "--grid", "C=1,2", "C=3"], "names C twice"),
    ],
)
def test_bad_input_is_named(words, message, capsys):
    assert compare(*words) == 1
    assert message in capsys.readouterr().err
