import os
from pathlib import Path

import pytest

from original_port.startup import DEFAULTS

os.environ.update(DEFAULTS | dict(os.environ))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real event files, which are not part of the repository."""
    if "TF_TPP_DATA" not in os.environ:
        pytest.skip("TF_TPP_DATA is unset, so there are no real event files to read")
    return Path(os.environ["TF_TPP_DATA"])
