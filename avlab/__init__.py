"""Audiovisual speaker recognition: who speaks, judged by voice, by lips, and by both.

Each name is imported when it is first used, so ``import avlab`` is instant.
"""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "errors": "AvlabError BadRows MissingStream NotTestable UnusableMedia",
    "frames": "Frames",
    "dsp.mfcc": "mfcc",
    "dsp.plp": "plp",
    "dsp.lpc": "lpcc",
    "dsp.images": "dct dwt",
    "corpus.manifest": "load_corpus",
    "corpus.splits": "Split",
    "corpus.degradation": "Degradation degrade",
    "corpus.tracking": "track_lips",
    "features.extraction": "Feature",
    "features.voice": "MFCC PLP LPCC",
    "features.appearance": "DCT DWT Brightness",
    "features.contours": "LipShape LipModulation LipKinetics",
    "features.tolerant": "RootCepstra Texture Motion SoundQuality PictureQuality",
    "features.embedding": "Embedding",
    "features.sequence": "Stretch MiddleFrame Statistics Deltas MeanNormalise ShuffleFrames Align EachFrame",
    "models.mlp": "MLP MLPRegressor",
    "models.rbf": "RBF",
    "models.artmap": "FuzzyARTMAP ARTMAPClassifier",
    "models.gmm": "GMMUBM Supervector",
    "models.kernel": "CosineRidge",
    "models.hmm": "HMM",
    "models.predictive": "Predictive Synchrony",
    "models.wrappers": "PerText FrameVote Augmented",
    "models.imported": "ImportedScores",
    "fusion.streams": "Fusion",
    "fusion.quality": "QualityRule",
    "fusion.rules": "LinearRule BayesRule DempsterShaferRule PossibilityRule NeuralRule",
    "experiment.systems": "SYSTEMS system configure sound_and_lips",
    "experiment.robust": "robust",
    "experiment.evaluation": "evaluate compare condition",
    "experiment.sweeps": "sweep over_seeds",
    "experiment.access": "verify",
    "experiment.impersonation": "synchrony_check",
    "experiment.identification": "identify Identifier",
    "teaching.lesson": "Lesson",
    "widgets.explorer": "Slider Choice",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'avlab' has no attribute {name!r}")
    return getattr(import_module(f"avlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
