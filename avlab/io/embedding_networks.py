"""The networks that turn a voice or a face into a vector.

The voice's is CAM++ (Wang et al., Interspeech 2023), trained by the 3D-Speaker project; Apache-2.0.
The face's is the residual network of dlib (Davis King); CC0.
"""

import bz2
import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from avlab import cache
from avlab.errors import AvlabError
from avlab.io.face_models import MODELS
from avlab.io.networks import Download, fetch, session

VOICE = Download(
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "https://github.com/k2-fsa/sherpa-onnx/releases/download/speaker-recongition-models/"
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
)
FACE = Download(
    "dlib_face_recognition_resnet_model_v1.dat.bz2",
    "https://github.com/davisking/dlib-models/raw/fd81b6308a6a73d4ce08859eb2f4b628a21e27a2/"
    "dlib_face_recognition_resnet_model_v1.dat.bz2",
    "abb1f61041e434465855ce81c2bd546e830d28bcbed8d27ffbe5bb408b11553a",
)
OTHERWISE = "Or use --system robust, which needs neither the voice's network nor the face's."
WINDOWS = {"3d-speaker": "povey", "wespeaker": "hamming"}  # of the filter bank that each toolkit trains on
MEAN_COLOUR = (122.782, 117.001, 104.298)
LEVELS = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))  # channels and residual blocks; each level halves the picture


class VoiceNetwork:
    """A 3D-Speaker or WeSpeaker network in sherpa-onnx's form, which says in its metadata what it expects.

    Attributes
    ----------
    rate : int
        The sampling rate in Hz.
    scale : int
        The full scale of the samples.
    window : str
        The filter bank's window.
    """

    def __init__(self, path: Path) -> None:
        import onnx

        try:
            model = onnx.load_model_from_string(path.read_bytes())
            for node in model.graph.node:
                settings = {setting.name: setting for setting in node.attribute}
                # Older onnxruntimes divide a last, partial window by its full length, which PyTorch never did.
                if "count_include_pad" in settings and not ("pads" in settings and any(settings["pads"].ints)):
                    settings["count_include_pad"].i = 0
            self._session = session(model.SerializeToString())
            about = self._session.get_modelmeta().custom_metadata_map
            (self._input,) = (source.name for source in self._session.get_inputs())
            self.window, self.rate = WINDOWS[about["framework"]], int(about["sample_rate"])
            self.scale = 1 if int(about["normalize_samples"]) else 2**15
            self(np.eye(20, 80, dtype=np.float32))
        except Exception as error:  # protobuf and onnxruntime have no common class of error
            raise AvlabError(
                f"{path.name} is not a 3D-Speaker or WeSpeaker network in sherpa-onnx's form. "
                "Name one of those in model= or AVLAB_VOICE_MODEL, or name none."
            ) from error

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        """The unit vector for frames × 80 log energies. Both toolkits train on frames less their mean."""
        (vector,) = self._session.run(None, {self._input: (frames - frames.mean(axis=0))[None]})[0]
        return vector / np.linalg.norm(vector)


def voice_network(path: Path | None) -> VoiceNetwork:
    """The network in a file or, with no path, the pinned CAM++. It is loaded once in a process."""
    return _voice_network(path, voice_digest(path))


def voice_digest(path: Path | None) -> str:
    """The SHA-256 sum of a network's file or, with no path, of the pinned one. Asking downloads nothing."""
    if path and not path.is_file():
        raise AvlabError(f"The voice network {path.name} was not found. Check model= or AVLAB_VOICE_MODEL. {OTHERWISE}")
    return _digest(path, path.stat().st_size, path.stat().st_mtime_ns) if path else VOICE.sha256


@lru_cache(maxsize=8)
def _digest(path: Path, size: int, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=2)
def _voice_network(path: Path | None, digest: str) -> VoiceNetwork:
    absent = [f"{file.name} ({file.url})" for file in (FACE, *MODELS) if not file.on_disk()]
    otherwise = OTHERWISE + f" Faces also need {' and '.join(absent)}." * bool(absent)
    return VoiceNetwork(path or fetch([VOICE], "Recognising a voice", otherwise)[0])


def embed_faces(faces: np.ndarray) -> np.ndarray:
    """Faces × 128 values, for aligned faces × 150 × 150 × RGB from 0 to 255."""
    pictures = ((faces - np.array(MEAN_COLOUR, np.float32)) / 256).transpose(0, 3, 1, 2)
    return _face_network().run(None, {"faces": np.ascontiguousarray(pictures, np.float32)})[0]


@lru_cache(maxsize=1)
def _face_network() -> Any:
    (path,) = fetch([FACE], "Recognising a face", OTHERWISE)
    name = cache.key("face network", FACE.sha256, cache.code_version("io"))  # unpacking takes a second
    return session(cache.remember([name], lambda _: [_face_graph(_dlib_weights(bz2.decompress(path.read_bytes())))])[0])


def _dlib_weights(stored: bytes) -> Iterator[np.ndarray]:
    """The parameters of each layer, from the input on. The file's sum is pinned, so its layout is known.

    dlib writes a whole number as a count of bytes and then those bytes, and a tensor as a version, four sizes and
    its floats. A layer's tensor follows its name; that of the last layer follows two more numbers.
    """
    for layer in re.finditer(rb"\x05con_4|\x07affine_|\x04(fc_2)", stored):
        place, numbers = layer.end(), []
        for _ in range(7 if layer[1] else 5):
            start, place = place + 1, place + 1 + stored[place] % 16
            numbers.append(int.from_bytes(stored[start:place], "little"))
        yield np.frombuffer(stored, "<f4", np.prod(numbers[-4:]), place)


def _face_graph(weights: Iterator[np.ndarray]) -> bytes:
    """dlib's 29 convolutions as an ONNX network, with each one's normalisation folded into its filters."""
    from onnx import TensorProto, helper, numpy_helper

    nodes: list[Any] = []

    def add(kind: str, *sources: str | np.ndarray, **settings: Any) -> str:
        names = [
            each if isinstance(each, str) else add("Constant", value=numpy_helper.from_array(each)) for each in sources
        ]
        nodes.append(helper.make_node(kind, names, [str(len(nodes))], **settings))
        return nodes[-1].output[0]

    def convolve(source: str, channels: int, size: int = 3, stride: int = 1) -> str:
        (filters, bias), (gain, shift) = np.split(next(weights), [-channels]), np.split(next(weights), 2)
        filters = (filters.reshape(channels, -1) * gain[:, None]).reshape(channels, -1, size, size)
        return add("Conv", source, filters, bias * gain + shift, strides=[stride] * 2, pads=[int(stride == 1)] * 4)

    signal = add("MaxPool", add("Relu", convolve("faces", 32, 7, 2)), kernel_shape=[3, 3], strides=[2, 2])
    width, side = 32, 35
    for level, (channels, blocks) in enumerate(LEVELS):
        for block in range(blocks):
            halves = level > 0 and block == 0
            residual = convolve(add("Relu", convolve(signal, channels, stride=1 + halves)), channels)
            if halves:  # dlib adds tensors of unequal shapes as if zeros filled out the smaller
                pooled, short = add("AveragePool", signal, kernel_shape=[2, 2], strides=[2, 2]), 1 - side % 2
                signal = add("Pad", pooled, np.array([0] * 5 + [channels - width, 0, 0], np.int64))
                residual = add("Pad", residual, np.array([0] * 6 + [short, short], np.int64))
                width, side = channels, side // 2
            signal = add("Relu", add("Add", signal, residual))
    last = add("MatMul", add("ReduceMean", signal, axes=[2, 3], keepdims=0), next(weights).reshape(width, -1))
    inputs, outputs = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("faces", last))
    graph = helper.make_graph(nodes, "dlib", inputs, outputs)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()
