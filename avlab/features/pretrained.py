"""Embeddings of voices and faces, by networks that were trained on thousands of other people. See notebook 11."""

import os
from pathlib import Path

import numpy as np

from avlab.corpus.clip import Clip
from avlab.dsp.filter_bank import HOP_MS, clear_share, log_filter_bank, speech_frames
from avlab.errors import MissingStream, UnusableMedia
from avlab.features.extraction import Feature
from avlab.io import embedding_networks as networks
from avlab.io.files import short_name
from avlab.lips.tracking import NoFace

LEVEL = 0.05  # of full scale; the filter bank has a fixed floor, through which a recording's level would show
FEWEST_FRAMES, MAX_FRAMES = 10, 2000  # for one run of the network, whose memory grows with their number
HANGOVER = 30  # frames; the network was trained on speech with its short pauses, so only long ones are cut
LEAST_SPEECH = (0.3, 0.01)  # seconds, as SpeechAmount counts them; the network takes any two hums for one voice
FACES = 5  # pictures of a video; neighbouring frames add little


class VoiceEmbedding(Feature):
    """A unit vector for the voice in each row, from the CAM++ network and the frames that hold speech.

    Two clips of one person have vectors with a high cosine, whatever is said. The network, of 28 MB, is downloaded
    when it is first needed. Speech of over 20 s is embedded in pieces, whose vectors are averaged.

    Parameters
    ----------
    model : str or Path, optional
        Another 3D-Speaker or WeSpeaker network, as an ONNX file in sherpa-onnx's form. By default, the file that
        ``AVLAB_VOICE_MODEL`` names, if any.

    Examples
    --------
    >>> voices = VoiceEmbedding()
    >>> if voices.on_disk():
    ...     assert voices.transform(corpus[:2]).shape == (2, 192)
    """

    streams = ("sound",)

    def __init__(self, model: str | Path | None = None) -> None:
        self.model = model

    def networks(self) -> dict[str, str]:
        """The name and the SHA-256 sum of the network's file. Asking downloads nothing."""
        return {(self._path() or networks.VOICE).name: networks.voice_digest(self._path())}

    def on_disk(self) -> bool:
        """Whether the network can be used with no download."""
        return path.is_file() if (path := self._path()) else networks.VOICE.on_disk()

    def extract(self, clip: Clip) -> np.ndarray:
        samples, rate, _ = clip.sound()
        bank = self.filter_bank(samples, rate)
        speech = bank[speech_frames(bank, hangover=HANGOVER)]
        if len(speech) < FEWEST_FRAMES:
            raise UnusableMedia(
                f"{short_name(clip.audio or clip.visual)} has under {FEWEST_FRAMES * HOP_MS / 1000} s of speech, "
                "which is too little to tell a voice by. Give a longer clip."
            )
        return self.embed(speech)

    def filter_bank(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """The frames × 80 log mel energies that the network expects, for samples at any ``rate`` (Hz) and level."""
        import soxr

        network = networks.voice_network(self._path())
        samples = samples if rate == network.rate else soxr.resample(samples, rate, network.rate)
        gain = np.float32(LEVEL * network.scale / (samples.std() or 1))
        return log_filter_bank(samples * gain, network.rate, network.window)

    def embed(self, frames: np.ndarray) -> np.ndarray:
        """The unit vector for some frames of the ``filter_bank``."""
        pieces = np.array_split(frames, -(-len(frames) // MAX_FRAMES))
        total = np.sum(list(map(networks.voice_network(self._path()), pieces)), axis=0)
        return total / np.linalg.norm(total)

    def _path(self) -> Path | None:
        named = self.model or os.environ.get("AVLAB_VOICE_MODEL")
        return Path(named).expanduser() if named else None


class SpeechAmount(Feature):
    """Two measures of how much each row says of the voice: its seconds of speech, and how many of them noise leaves.

    The second counts each frame by the share of its bands that stand clear of the background. It needs no network.

    Examples
    --------
    >>> clean, noisy = (SpeechAmount().transform(rows)[0] for rows in (corpus[:1], avlab.degrade(corpus[:1], snr=0)))
    >>> bool(noisy[1] < clean[1])
    True
    """

    streams = ("sound",)

    def extract(self, clip: Clip) -> np.ndarray:
        samples, rate, _ = clip.sound()
        bank = log_filter_bank(samples * np.float32(LEVEL / (samples.std() or 1)), rate)
        return np.array([speech_frames(bank).sum(), clear_share(bank).sum()]) * HOP_MS / 1000


class FaceEmbedding(Feature):
    """128 numbers for the face in each row, from dlib's network: their mean over a few good frames of a video.

    The face mesh finds and aligns the face, so the row must show all of it. dlib's makers take two faces at a
    Euclidean distance under 0.6 for one person. The network, of 21 MB, is downloaded when it is first needed.

    Examples
    --------
    >>> list(FaceEmbedding().networks())
    ['dlib_face_recognition_resnet_model_v1.dat.bz2']
    """

    streams = ("picture",)

    def networks(self) -> dict[str, str]:
        """The name and the SHA-256 sum of the network's file. Asking downloads nothing."""
        return {networks.FACE.name: networks.FACE.sha256}

    def on_disk(self) -> bool:
        """Whether the network can be used with no download."""
        return networks.FACE.on_disk()

    def extract(self, clip: Clip) -> np.ndarray:
        try:
            return networks.embed_faces(clip.faces(FACES)[1]).mean(axis=0)
        except NoFace:  # somebody who looks away is no fault in the file, and the voice can still tell
            raise MissingStream(
                f"{short_name(clip.visual)} shows no face that can be found. Use another picture."
            ) from None
