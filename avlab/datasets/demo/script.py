"""Who says what, and when: the plan of a take, which its sound and its pictures both follow."""

import zlib
from typing import NamedTuple

import numpy as np

from avlab.errors import AvlabError

SECONDS = 0.64
FATHA = "\u064e"  # the mark of the short vowel a


class Place(NamedTuple):
    """Where a consonant is made."""

    formants: tuple[int, int, int]  # hertz, as the vowel begins
    hiss: int  # the centre of its noise, in hertz
    opening: float  # the lips' target, in mouth widths
    spread: float


LIPS = Place((250, 850, 2200), 900, 0.02, -0.02)
LIP_TEETH = Place((300, 1000, 2250), 6000, 0.04, 0.03)
ROUNDED = Place((320, 680, 2300), 700, 0.06, -0.2)
TEETH = Place((300, 1450, 2650), 6800, 0.15, 0.03)
RIDGE = Place((280, 1750, 2700), 5200, 0.12, 0.08)
EMPHATIC = Place((420, 1100, 2750), 4500, 0.14, -0.05)
PALATE = Place((270, 2150, 2850), 3100, 0.14, -0.09)
VELUM = Place((300, 1950, 2350), 2000, 0.17, 0.03)
UVULA = Place((520, 1200, 2550), 1300, 0.19, -0.03)
PHARYNX = Place((850, 1350, 2250), 1100, 0.24, 0.05)
GLOTTIS = Place((650, 1500, 2550), 1600, 0.21, 0.0)

SYLLABLES = {  # in alphabetical order: letter, place, manner, and whether it is voiced
    "a": ("أ", GLOTTIS, "stop", False),
    "ba": ("ب", LIPS, "stop", True),
    "ta": ("ت", RIDGE, "stop", False),
    "tha": ("ث", TEETH, "fricative", False),
    "ja": ("ج", PALATE, "sibilant", True),
    "hha": ("ح", PHARYNX, "fricative", False),
    "kha": ("خ", UVULA, "fricative", False),
    "da": ("د", RIDGE, "stop", True),
    "dha": ("ذ", TEETH, "fricative", True),
    "ra": ("ر", EMPHATIC, "trill", True),
    "za": ("ز", RIDGE, "sibilant", True),
    "sa": ("س", RIDGE, "sibilant", False),
    "sha": ("ش", PALATE, "sibilant", False),
    "ssa": ("ص", EMPHATIC, "sibilant", False),
    "dda": ("ض", EMPHATIC, "stop", True),
    "tta": ("ط", EMPHATIC, "stop", False),
    "zza": ("ظ", EMPHATIC, "fricative", True),
    "aa": ("ع", PHARYNX, "glide", True),
    "gha": ("غ", UVULA, "fricative", True),
    "fa": ("ف", LIP_TEETH, "fricative", False),
    "qa": ("ق", UVULA, "stop", False),
    "ka": ("ك", VELUM, "stop", False),
    "la": ("ل", RIDGE, "glide", True),
    "ma": ("م", LIPS, "nasal", True),
    "na": ("ن", RIDGE, "nasal", True),
    "ha": ("ه", GLOTTIS, "fricative", False),
    "wa": ("و", ROUNDED, "glide", True),
    "ya": ("ي", PALATE._replace(spread=0.12), "glide", True),
}
LATIN = {letter + FATHA: syllable for syllable, (letter, *_) in SYLLABLES.items()}


class Take(NamedTuple):
    """One utterance. Times are in seconds from the start of the clip."""

    speaker: str
    syllable: str
    number: int
    session: int
    release: float  # the consonant gives way to the vowel
    end: float  # the vowel fades
    effort: float  # near 1; more gives a louder, higher and more open vowel, and a wider mouth


def draws(*about: object) -> np.random.Generator:
    """Random numbers that depend only on what they are about, so that any file can be made alone."""
    return np.random.default_rng([zlib.crc32(str(part).encode()) for part in about])


def session_of(take: int) -> int:
    """Takes come in pairs, and the pairs go round three sessions."""
    return (take - 1) // 2 % 3 + 1


def plan(speaker: str, text: str, take: int | str) -> Take:
    """The timing and effort of one take. ``text`` is a syllable in Arabic or in Latin letters."""
    syllable, number = LATIN.get(text, text), int(take)
    if syllable not in SYLLABLES:
        raise AvlabError(f"The demo corpus has no text {text!r}. Its syllables are {', '.join(SYLLABLES)}.")
    vowel, chance = draws("tempo", speaker).uniform(0.19, 0.24), draws("timing", speaker, syllable, number)
    release = chance.uniform(0.22, 0.27)
    end = release + vowel * chance.uniform(0.88, 1.12)
    return Take(speaker, syllable, number, session_of(number), release, end, chance.uniform(0.8, 1.2))


def true_mechanics(speaker: str) -> tuple[float, float]:
    """Damping/mass (1/s) and stiffness/mass (1/s²) of every point on this speaker's lips."""
    chance = draws("mechanics", speaker)
    natural, ratio = 2 * np.pi * chance.uniform(3, 6), chance.uniform(0.45, 0.9)
    return 2 * ratio * natural, natural**2
