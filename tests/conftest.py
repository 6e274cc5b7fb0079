import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public datasets, named by WSNLAB_DATA."""
    folder = os.environ.get("WSNLAB_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set WSNLAB_DATA to the folder of public datasets")
    return Path(folder)
