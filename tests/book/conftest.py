import pytest

from randnets.cli import main


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The folder of the built book."""
    out = tmp_path_factory.mktemp("book")
    assert main(["book", "--out", str(out)]) == 0
    return out / "html"
