from .analysis import detection_by as detection_by, speaker_map as speaker_map, timeline as timeline
from .labels import plain as plain
from .recognition import (
    conditions as conditions,
    confusion as confusion,
    counts as counts,
    curves as curves,
    rates as rates,
    rates_by as rates_by,
    sweep as sweep,
)
from .signals import (
    boxes as boxes,
    diagram as diagram,
    features as features,
    gallery as gallery,
    lips as lips,
    picture as picture,
    spectrogram as spectrogram,
    waveform as waveform,
)
from .style import BOTH as BOTH, GREY as GREY, LIPS as LIPS, VOICE as VOICE, use_style as use_style
from .verification import (
    acceptance as acceptance,
    calibration as calibration,
    cmc as cmc,
    det as det,
    deviate as deviate,
    score_histogram as score_histogram,
)
