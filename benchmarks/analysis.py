"""MFCC, PLP, DCT and DWT against their peers, on a corpus of real and of generated inputs."""

import os
from collections.abc import Iterator
from pathlib import Path

import kaldi_native_fbank as kaldi
import librosa
import numpy as np
import python_speech_features
import pywt
import scipy.fft
import soundfile
from PIL import Image
from spafe.features.rplp import plp as spafe_plp
from spafe.utils.preprocessing import SlidingWindow

from avlab.datasets.demo import script, voice
from avlab.dsp.images import dct, dwt, zigzag
from avlab.dsp.mfcc import FRAME_MS, HOP_MS, mfcc
from avlab.dsp.plp import plp
from avlab.dsp.spectrum import frame_sizes, waveform
from benchmarks.timing import Row, race

DATA = Path(os.environ.get("AVLAB_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
SHAPE = (120, 160)


def rows() -> Iterator[Row]:
    takes = [script.plan(f"S{speaker:02}", text, 1) for speaker in range(1, 37) for text in script.SYLLABLES]
    sounds = {"generated": ([waveform(voice.record(take)) for take in takes[:1000]], voice.RATE)}
    pictures = {"random": np.random.default_rng(0).integers(0, 256, (2000, *SHAPE), dtype=np.uint8)}
    if DATA.exists():
        files = sorted(DATA.glob("arabic-commands/*/*.wav"))[:1000]
        sounds["real"] = [soundfile.read(file, dtype="float32")[0] for file in files], 16000
        faces = sorted(DATA.glob("orl-faces/*/*"))
        pictures["real"] = np.stack([Image.open(file).convert("L").resize(SHAPE[::-1]) for file in faces])
    for kind, (clips, rate) in sounds.items():
        yield _mfcc(f"MFCC, 1,000 {kind} clips", clips, rate, target=4)
        yield _mfcc(f"MFCC, one {kind} 10-minute file", [np.concatenate(clips)[: 600 * rate]], rate, target=2)
        yield _plp(f"PLP, 1,000 {kind} clips", clips, rate, target=40, repeats=1)
    for kind, images in pictures.items():
        yield from _pictures(f"{len(images):,} {kind} images", images)


def _mfcc(work: str, clips: list[np.ndarray], rate: int, **options) -> Row:
    length, hop, size = frame_sizes(rate, FRAME_MS, HOP_MS)
    settings = kaldi.MfccOptions()
    settings.frame_opts.samp_freq, settings.frame_opts.dither, settings.frame_opts.window_type = rate, 0, "hamming"
    settings.frame_opts.frame_length_ms, settings.frame_opts.frame_shift_ms = (
        1000 * (samples + 0.1) / rate for samples in (length, hop)
    )
    settings.frame_opts.preemph_coeff, settings.frame_opts.remove_dc_offset, settings.use_energy = 0, False, False
    settings.mel_opts.num_bins = settings.num_ceps = 20

    def by_librosa(clip):
        framing = {"n_fft": size, "win_length": length, "hop_length": hop, "window": "hamming", "center": False}
        return librosa.feature.mfcc(y=clip, sr=rate, n_mels=20, htk=True, **framing)[1:].T

    def by_speech_features(clip):
        return python_speech_features.mfcc(
            clip, rate, length / rate, hop / rate, 20, 20, size, preemph=0, appendEnergy=False, winfunc=np.hamming
        )

    def by_kaldi(clip):
        stream = kaldi.OnlineMfcc(settings)
        stream.accept_waveform(rate, clip)
        stream.input_finished()
        return np.array([stream.get_frame(index) for index in range(stream.num_frames_ready)])

    for clip, ours in zip(clips[:20], mfcc(clips[:20], rate), strict=True):
        # librosa centres a short window in its FFT. The other two shape their filters differently.
        np.testing.assert_allclose(ours, by_librosa(np.pad(clip, (size - length) // 2)), atol=0.01)
    assert all(abs(len(peer(clips[0])) - len(mfcc(clips[0], rate))) <= 1 for peer in (by_speech_features, by_kaldi))
    peers = {"librosa": by_librosa, "python_speech_features": by_speech_features, "kaldi-native-fbank": by_kaldi}
    runs = {name: lambda peer=peer: [peer(clip) for clip in clips] for name, peer in peers.items()}
    return race(work, lambda: mfcc(clips, rate), runs, **options)


def _plp(work: str, clips: list[np.ndarray], rate: int, **options) -> Row:
    def by_spafe(clip):
        return spafe_plp(clip, rate, order=9, window=SlidingWindow(0.02, 0.01, "hamming"), nfilts=21, nfft=512)

    assert by_spafe(clips[0]).shape == plp(clips[0], rate).shape
    peers = {"spafe": lambda: [by_spafe(clip) for clip in clips]}
    return race(work, lambda: plp(clips, rate), peers, note="same shape; spafe's values are not PLP's", **options)


def _pictures(what: str, images: np.ndarray) -> Iterator[Row]:
    cells = zigzag(SHAPE, 100)

    def by_scipy(stack):
        return scipy.fft.dctn(stack, axes=(-2, -1), norm="ortho")[..., *cells]

    def by_pywt(stack):
        return pywt.wavedec2(stack, "haar", level=2)[0].reshape(*stack.shape[:-2], -1)

    races = [
        ("100 DCT coefficients", dct, "scipy.fft.dctn", by_scipy, 6),
        ("level-2 LL band", dwt, "pywt.wavedec2", by_pywt, 5),
    ]
    for work, ours, name, peer, target in races:
        np.testing.assert_allclose(ours(images), peer(images), atol=0.02, rtol=1e-6)
        peers = {name: lambda peer=peer: peer(images), f"{name}, one by one": lambda peer=peer: list(map(peer, images))}
        yield race(f"{work}, {what}", lambda ours=ours: ours(images), peers, target=target, repeats=5)
