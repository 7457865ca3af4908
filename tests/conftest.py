import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """Test problems are small, and threads only slow them down."""
    with threadpool_limits(1):
        yield
