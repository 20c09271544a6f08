"""MediaPipe's face detector and face mesh (Google, Apache-2.0), translated from TFLite for onnxruntime.

TFLite's own runtime has no wheels for some laptops, and OpenCV takes twice as long over the same files.
"""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from avlab import cache
from avlab.io.networks import Download, fetch, models_folder, session

Network = Callable[[np.ndarray], list[np.ndarray]]  # takes 3 × side × side float32

HOST = "https://storage.googleapis.com/mediapipe-assets"
MODELS = (
    Download(
        "face_detection_short_range.tflite",
        f"{HOST}/face_detection_short_range.tflite?generation=1677044301978921",
        "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    ),
    Download(
        "face_landmark.tflite",
        f"{HOST}/face_landmark.tflite?generation=1676316347980492",
        "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    ),
)


def face_networks() -> list[Network]:
    """The detector and the mesh, which are downloaded on first use."""
    return _networks(models_folder())


@lru_cache(maxsize=2)
def _networks(folder: Path) -> list[Network]:
    otherwise = "Or draw mouth boxes with the ROI cropper in notebook 01, which needs no model."
    return [_network(path.read_bytes()) for path in fetch(MODELS, "Finding a face", otherwise)]


def _network(content: bytes) -> Network:
    name = cache.key("face network", cache.code_version("io"), hashlib.sha256(content).hexdigest())
    running = session(cache.remember([name], lambda _: [_translated(content)])[0])  # translating takes a second
    source = running.get_inputs()[0].name
    return lambda picture: running.run(None, {source: picture[None]})


def _translated(content: bytes) -> bytes:
    """The same network in ONNX. It knows only the layers of the two pinned files.

    TFLite puts channels last, and ONNX first. Padding and PReLU are written as convolutions, which onnxruntime
    fuses with their neighbours: that makes the mesh three times as fast.
    """
    import tflite
    from onnx import TensorProto, helper, numpy_helper

    model = tflite.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    nodes: list[Any] = []
    weights: dict[int, np.ndarray] = {}

    def node(kind: str, *inputs: str, **settings: Any) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"layer{len(nodes)}"], **settings))
        return nodes[-1].output[0]

    def convolve(source: str, *arrays: np.ndarray, **settings: Any) -> str:
        constants = (node("Constant", value=numpy_helper.from_array(array.astype(np.float32))) for array in arrays)
        return node("Conv", source, *constants, **settings)

    def scale(source: str, factors: np.ndarray) -> str:
        return convolve(source, factors.reshape(-1, 1, 1, 1), group=factors.size)

    names = {graph.Inputs(0): "picture"}
    for layer in map(graph.Operators, range(graph.OperatorsLength())):
        (first, *others), output = layer.InputsAsNumpy().tolist(), layer.Outputs(0)
        before, after = graph.Tensors(first).ShapeAsNumpy(), graph.Tensors(output).ShapeAsNumpy()
        source = names.get(first, "")
        match tflite.opcode2name(model.OperatorCodes(layer.OpcodeIndex()).BuiltinCode()):
            case "DEQUANTIZE":
                stored = model.Buffers(graph.Tensors(first).Buffer()).DataAsNumpy()
                weights[output] = stored.view("<f2").astype(np.float32).reshape(after)
            case "CONV_2D" | "DEPTHWISE_CONV_2D" as kind:
                depthwise = kind != "CONV_2D"
                options = tflite.DepthwiseConv2DOptions() if depthwise else tflite.Conv2DOptions()
                options.Init(layer.BuiltinOptions().Bytes, layer.BuiltinOptions().Pos)
                kernel = weights[others[0]].transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2))
                groups = len(kernel) if depthwise else 1
                shape = {"strides": [options.StrideH()] * 2, "auto_pad": "VALID" if options.Padding() else "SAME_UPPER"}
                names[output] = convolve(source, kernel, weights[others[1]], group=groups, **shape)
            case "PRELU":  # x + (1 - slope) relu(-x)
                negative = node("Relu", scale(source, -np.ones(after[3])))
                names[output] = node("Add", source, scale(negative, 1 - weights[others[0]]))
            case "PAD":  # with channels of zeros
                names[output] = convolve(source, np.eye(after[3], before[3])[..., None, None])
            case "RELU" | "ADD" as kind:
                names[output] = node(kind.title(), source, *map(names.__getitem__, others))
            case "MAX_POOL_2D":
                names[output] = node("MaxPool", source, kernel_shape=[2, 2], strides=[2, 2])
            case "RESHAPE":
                channels_last = node("Transpose", source, perm=[0, 2, 3, 1])
                names[output] = node("Reshape", channels_last, node("Constant", value_ints=after.tolist()))
            case "CONCATENATION":
                names[output] = node("Concat", source, names[others[0]], axis=1)

    side = graph.Tensors(graph.Inputs(0)).Shape(1)
    picture = helper.make_tensor_value_info("picture", TensorProto.FLOAT, [1, 3, side, side])
    outputs = [helper.make_tensor_value_info(names[each], TensorProto.FLOAT, None) for each in graph.OutputsAsNumpy()]
    translation = helper.make_graph(nodes, "face", [picture], outputs)
    return helper.make_model_gen_version(translation, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()
