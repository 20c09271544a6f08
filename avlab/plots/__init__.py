"""Figures. Each function draws on ``ax=``, or else on pyplot's current axes, and returns the axes."""

from avlab.plots.recognition import conditions, confusion, counts, curves, outcomes, rates, rates_by, sweep
from avlab.plots.signals import boxes, diagram, features, gallery, lips, picture, spectrogram, traces, waveform
from avlab.plots.style import BOTH, GREY, LIPS, VOICE, plain, use_style
from avlab.plots.verification import acceptance, calibration, cmc, det, deviate, score_histogram
