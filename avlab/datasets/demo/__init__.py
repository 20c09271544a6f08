"""The synthetic demo corpus: made-up speakers who say the 28 Arabic syllables, generated on first use."""

from avlab.datasets.demo.face import true_contours
from avlab.datasets.demo.files import demo_manifest, ensure_demo, is_demo, write_demo_manifest
from avlab.datasets.demo.script import true_mechanics
from avlab.datasets.demo.voice import babble

__all__ = [
    "babble",
    "demo_manifest",
    "ensure_demo",
    "is_demo",
    "true_contours",
    "true_mechanics",
    "write_demo_manifest",
]
