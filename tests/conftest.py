import os
from pathlib import Path

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real event files, which are not part of the repository."""
    if "TF_TPP_DATA" not in os.environ:
        pytest.skip("TF_TPP_DATA is unset, so there are no real event files to read")
    return Path(os.environ["TF_TPP_DATA"])
