import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import avlab
from avlab.datasets.demo import write_demo_manifest
from tests.studio import Studio

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

DATA = Path(os.environ.get("AVLAB_TEST_DATA", Path(__file__).parents[1] / "shared" / "data")).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Tests neither read nor fill the user's own cache."""
    os.environ["AVLAB_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["AVLAB_MODELS"] = str(DATA / "models")
    os.environ["AVLAB_VOICE_MODEL"] = str(DATA / "models" / "campplus-for-tests.onnx")
    os.environ["AVLAB_OFFLINE"] = "1"  # so that no test can reach for a real host, even where the networks are absent


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if not (DATA / "arabic-commands.csv").exists():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("The real corpora were not found. Set AVLAB_TEST_DATA to their folder.")
    return DATA


@pytest.fixture(scope="session")
def small_manifest(tmp_path_factory, private_folders):
    """The demo corpus cut to 5 speakers × 3 syllables × 6 takes. Tests must not change its files."""
    path = write_demo_manifest(tmp_path_factory.mktemp("small") / "small.csv", speakers=5, texts=3)
    avlab.load_corpus(path)
    return path


@pytest.fixture(autouse=True)
def examples(request, doctest_namespace):
    """The names that the docstrings' examples take for granted."""
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace.update(avlab=avlab, np=np, corpus=request.getfixturevalue("small"))
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def small(small_manifest):
    return avlab.load_corpus(small_manifest)


@pytest.fixture
def own_manifest(small_manifest, tmp_path):
    """A copy of the small corpus that a test may change, under names that make it a user's own."""
    folder = tmp_path / "my study"
    shutil.copytree(small_manifest.parent / "demo_corpus", folder / "clips")
    (folder / "corpus.csv").write_bytes(small_manifest.read_bytes().replace(b"demo_corpus/", b"clips/"))
    return folder / "corpus.csv"


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path)
