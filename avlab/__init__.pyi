from . import plots as plots, widgets as widgets
from .corpus.clip import Clip as Clip, clips as clips
from .corpus.degradation import Degradation as Degradation, degrade as degrade
from .corpus.manifest import load_corpus as load_corpus
from .corpus.splits import Split as Split
from .dsp.images import dct as dct, dwt as dwt
from .dsp.lpc import lpcc as lpcc
from .dsp.mfcc import mfcc as mfcc
from .dsp.plp import plp as plp
from .errors import (
    AvlabError as AvlabError,
    BadRows as BadRows,
    Leak as Leak,
    MissingStream as MissingStream,
    NotTestable as NotTestable,
    UnusableMedia as UnusableMedia,
)
from .evaluation.analysis import speaker_map as speaker_map
from .evaluation.comparison import (
    Comparison as Comparison,
    compare as compare,
    condition as condition,
    evaluate as evaluate,
)
from .evaluation.impersonation import synchrony_check as synchrony_check
from .evaluation.pairs import draw_trials as draw_trials
from .evaluation.result import Result as Result
from .evaluation.sweeps import over_seeds as over_seeds, sweep as sweep
from .evaluation.trials import TrialResult as TrialResult, trials as trials
from .evaluation.verification import verify as verify
from .features.appearance import DCT as DCT, DWT as DWT, Brightness as Brightness
from .features.contours import LipKinetics as LipKinetics, LipModulation as LipModulation, LipShape as LipShape
from .features.embedding import Embedding as Embedding
from .features.extraction import Feature as Feature
from .features.pretrained import (
    FaceEmbedding as FaceEmbedding,
    SpeechAmount as SpeechAmount,
    VoiceEmbedding as VoiceEmbedding,
)
from .features.robust import (
    Motion as Motion,
    PictureQuality as PictureQuality,
    RootCepstra as RootCepstra,
    SoundQuality as SoundQuality,
    Texture as Texture,
)
from .features.sequence import (
    Align as Align,
    Deltas as Deltas,
    EachFrame as EachFrame,
    MeanNormalise as MeanNormalise,
    MiddleFrame as MiddleFrame,
    ShuffleFrames as ShuffleFrames,
    Statistics as Statistics,
    Stretch as Stretch,
)
from .features.voice import LPCC as LPCC, MFCC as MFCC, PLP as PLP
from .frames import Frames as Frames
from .fusion.quality import QualityRule as QualityRule
from .fusion.rules import (
    BayesRule as BayesRule,
    DempsterShaferRule as DempsterShaferRule,
    LinearRule as LinearRule,
    NeuralRule as NeuralRule,
    PossibilityRule as PossibilityRule,
)
from .fusion.streams import Fusion as Fusion
from .lips.tracking import LipTrack as LipTrack, track_lips as track_lips
from .models.artmap import ARTMAPClassifier as ARTMAPClassifier, FuzzyARTMAP as FuzzyARTMAP
from .models.cosine import CentredCosine as CentredCosine
from .models.gmm import GMMUBM as GMMUBM, Supervector as Supervector
from .models.hmm import HMM as HMM
from .models.imported import ImportedScores as ImportedScores
from .models.kernel import CosineRidge as CosineRidge
from .models.mlp import MLP as MLP, MLPRegressor as MLPRegressor
from .models.predictive import Predictive as Predictive, Synchrony as Synchrony
from .models.rbf import RBF as RBF
from .models.wrappers import Augmented as Augmented, FrameVote as FrameVote, PerText as PerText
from .notebook.lesson import Lesson as Lesson
from .recognition.enrolment import Enrolment as Enrolment, enrol as enrol
from .recognition.identification import Identifier as Identifier, identify as identify
from .recognition.labels import check_labels as check_labels
from .recognition.matching import match as match
from .recognition.timelines import timeline as timeline, write_rttm as write_rttm
from .systems.named import (
    SYSTEMS as SYSTEMS,
    configure as configure,
    sound_and_lips as sound_and_lips,
    system as system,
)
from .systems.pretrained import pretrained as pretrained
from .systems.robust import robust as robust

__version__: str
