"""Where the demo corpus lives when no manifest is named."""

import os
from pathlib import Path

from avlab.corpus.demo.files import write_demo_manifest


def demo_location() -> Path:
    """The checkout's ``data_manifest.csv`` or, for an installed package, one written to the user's data folder."""
    tracked = Path(__file__).parents[3] / "data_manifest.csv"
    if tracked.exists():
        return tracked
    from platformdirs import user_data_dir

    path = Path(os.environ.get("AVLAB_CACHE") or user_data_dir("avlab")) / tracked.name
    return path if path.exists() else write_demo_manifest(path)
