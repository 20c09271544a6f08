import pytest

from benchmarks import pretrained_results


@pytest.fixture(scope="session")
def readers(data, private_folders):
    """The clip that enrols each LibriSpeech reader, and the clips of their other chapters."""
    return pretrained_results.readers(data)
