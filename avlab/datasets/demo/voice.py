"""Source-filter voices: glottal pulses and noise, through moving resonances and a session's channel."""

from functools import cache, lru_cache

import numpy as np

from avlab.datasets.demo.script import EMPHATIC, SECONDS, SYLLABLES, UVULA, Take, draws, plan
from avlab.dsp.spectrum import frame

RATE = 22050
HOP = 192  # samples between settings of the vocal tract
TIMES = np.arange(round(SECONDS * RATE)) / RATE
HERTZ = np.fft.rfftfreq(len(TIMES), 1 / RATE)
POWERS = ((1j * np.linspace(0, RATE / 2, 2 * HOP + 1)) ** np.arange(3)[:, None]).astype(np.complex64)  # 1, s, s²
MANNERS = {  # strength, against the vowel, of a consonant's voicing and of its noise
    "stop": (0.12, 0.5),
    "fricative": (0.3, 0.12),
    "sibilant": (0.25, 0.35),
    "nasal": (0.5, 0.0),
    "glide": (0.7, 0.0),
    "trill": (0.6, 0.02),
}


def speak(take: Take) -> np.ndarray:
    """The take as it leaves the mouth, at ``RATE``."""
    from scipy.fft import irfft, rfft

    _, place, manner, voiced = SYLLABLES[take.syllable]
    body, day = draws("voice", take.speaker), draws("voice", take.speaker, take.session)
    chance = draws("voice", take.speaker, take.syllable, take.number)
    size = body.uniform(0, 1)  # a larger speaker has a lower pitch and lower resonances
    pitch = 230 * 0.45**size * body.lognormal(0, 0.08) * day.lognormal(0, 0.05) * chance.lognormal(0, 0.03)
    tract = (
        (1.14 - 0.2 * size) * body.lognormal(0, 0.045, 5) * day.lognormal(0, 0.01, 5) * chance.lognormal(0, 0.012, 5)
    )
    bandwidths = np.array([80, 100, 140, 200, 260]) * body.lognormal(0, 0.25, 5)
    softness, breath, fall = body.uniform(500, 1500) * take.effort, body.uniform(0.01, 0.05), body.uniform(0.1, 0.9)

    start, since = take.release - (0.07 if voiced else 0.1), TIMES - take.release
    murmur, friction = MANNERS[manner]
    onset = take.release + (0.025 if manner == "stop" and not voiced else 0)
    moments = [start, start + 0.02, onset, onset + 0.025, take.end - 0.07, take.end]
    voicing = np.interp(TIMES, moments, [0, murmur * voiced, murmur * voiced, 1, 0.75, 0])
    if manner == "trill":
        voicing *= np.where(since < 0, np.abs(np.cos(2 * np.pi * 14 * since)), 1)
    moments = [-0.002, 0, 0.006, 0.03] if manner == "stop" else [start - take.release, -0.04, -0.015, 0.015]
    noisiness = friction * np.interp(since, moments, [0, 1, 0.7, 0])

    wobble = np.interp(TIMES, np.linspace(0, SECONDS, 40), chance.normal(0, 0.006, 40))
    cycles = np.cumsum(pitch * take.effort**0.3 * (1 - fall * (since - 0.1) + wobble)) / RATE
    closures = np.interp(np.arange(1, cycles[-1]), cycles, np.arange(len(TIMES)))
    whole, part = closures.astype(int), closures % 1
    pulses = chance.normal(0, breath / 4, len(TIMES))
    pulses[whole - 1] += 1 - part
    pulses[whole] += part
    source = irfft(rfft(pulses * voicing) / (1 + 1j * HERTZ / softness) * 1j * HERTZ / (150 + 1j * HERTZ))

    vowel = [660 * take.effort**0.4, 1150 if place in (EMPHATIC, UVULA) else 1550, 2550, 3500, 4500]
    locus = np.array([*place.formants, 3500, 4500])
    glide = 0.05 if manner == "glide" else 0.02
    sound = _vocal_tract(source, take.release, glide, locus * tract, vowel * tract, bandwidths)
    band = np.exp(-0.5 * (np.log((HERTZ + 1) / (place.hiss * tract[3])) / 0.3) ** 2) + 0.03
    hiss = irfft(rfft(chance.standard_normal(len(TIMES))) * band)
    return take.effort * (sound / sound[voicing > 0.7].std() + noisiness * hiss / hiss.std())


def _vocal_tract(
    source: np.ndarray, release: float, glide: float, locus: np.ndarray, vowel: np.ndarray, bandwidths: np.ndarray
) -> np.ndarray:
    """Filter overlapping frames by five formants that glide from locus to vowel, and by fixed ones above."""
    from scipy.fft import irfft, rfft

    frames = frame(source.astype(np.float32), 2 * HOP, HOP) * np.hanning(2 * HOP + 1)[:-1].astype(np.float32)
    since = (np.arange(len(frames)) + 1) * HOP / RATE - release
    formants = vowel + (locus - vowel) * np.exp(-np.maximum(since, 0) / glide)[:, None]
    higher = np.arange(11, 50, 2) * vowel[-2:].sum() / 16  # a uniform tube resonates at odd multiples of its lowest
    response = _resonators(formants.T, bandwidths[:, None]) * _resonators(higher[:, None], higher[:, None] / 8)
    pieces = irfft(rfft(frames, 4 * HOP) * response).reshape(-1, 4, HOP)
    sound = np.zeros((len(frames) + 3, HOP))
    for quarter in range(4):
        sound[quarter : quarter + len(frames)] += pieces[:, quarter]
    return sound.ravel()[: len(source)]


def _resonators(hertz: np.ndarray, bandwidths: np.ndarray) -> np.ndarray:
    """Frames × bins: the response of two-pole filters (formants × frames) in series, each with unit gain at 0 Hz."""
    terms = np.stack(np.broadcast_arrays(1, bandwidths / hertz**2, 1 / hertz**2), axis=-1)
    return 1 / (terms.astype(np.complex64) @ POWERS).prod(axis=0)


def record(take: Take) -> np.ndarray:
    """The take as 16-bit samples, through its session's microphone and room."""
    from scipy.fft import irfft, rfft

    channel, background = _room(take.speaker, take.session)
    noise = draws("room", take.speaker, take.syllable, take.number).normal(0, background, len(TIMES))
    sound = irfft((rfft(speak(take)) + rfft(noise) / np.sqrt(1 + HERTZ / 500)) * channel)
    return np.round(32767 * np.clip(sound, -1, 1)).astype(np.int16)


@lru_cache(maxsize=8)
def _room(speaker: str, session: int) -> tuple[np.ndarray, float]:
    day = draws("room", speaker, session)
    ripples = day.normal(0, 1.5, 6) @ np.cos(np.outer(np.arange(1, 7), np.pi * np.sqrt(HERTZ / HERTZ[-1])))  # decibels
    echo = 1 + day.uniform(0.05, 0.25) * np.exp(-2j * np.pi * HERTZ * day.uniform(0.003, 0.012))
    return day.uniform(0.03, 0.06) * 10 ** (ripples / 20) * echo, day.uniform(0.015, 0.04)


def babble(samples: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """This many samples, of unit power, of eight synthetic talkers at once. None is a speaker of the demo corpus."""
    voices = [stream.take(rng.integers(len(stream)) + np.arange(samples), mode="wrap") for stream in _talkers(rate)]
    crowd = np.sum(voices, axis=0)
    return crowd / np.sqrt(np.mean(crowd**2) + 1e-20) if samples else crowd


@cache
def _talkers(rate: int) -> list[np.ndarray]:
    """A loop of syllables for each talker. The loops differ in length, so their sum does not repeat."""
    import soxr

    streams = []
    for talker in (f"bystander {number}" for number in range(8)):
        takes = [plan(talker, syllable, 1) for syllable in draws(talker).choice(list(SYLLABLES), 10, replace=False)]
        stream = np.concatenate([speak(take)[(take.release - 0.1 < TIMES) & (take.end > TIMES)] for take in takes])
        streams.append(soxr.resample(stream.astype(np.float32), RATE, rate))
    return streams
