"""The synthetic demo corpus: made-up speakers who say the 28 Arabic syllables, generated on first use."""

from avlab.corpus.demo.face import true_contours
from avlab.corpus.demo.files import demo_manifest, ensure_demo, is_demo, write_demo_manifest
from avlab.corpus.demo.recovery import kinetic_recovery
from avlab.corpus.demo.script import true_mechanics
from avlab.corpus.demo.voice import babble

__all__ = [
    "babble",
    "demo_manifest",
    "ensure_demo",
    "is_demo",
    "kinetic_recovery",
    "true_contours",
    "true_mechanics",
    "write_demo_manifest",
]
