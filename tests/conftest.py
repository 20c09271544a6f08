import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

DATA = Path(os.environ.get("AVLAB_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Tests neither read nor fill the user's own cache."""
    os.environ["AVLAB_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["AVLAB_MODELS"] = str(DATA / "models")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if not (DATA / "arabic-commands.csv").exists():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("The real corpora were not found. Set AVLAB_TEST_DATA to their folder.")
    return DATA
