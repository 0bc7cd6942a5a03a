"""Write MTCNN's three networks as ONNX, from the weights of the `mtcnn` package (MIT).

    pip install mtcnn==1.0.0 onnx && python scripts/convert_mtcnn.py

Each network takes RGB bytes shaped (batch, height, width, 3).
"""

from importlib.metadata import distribution
from pathlib import Path

import joblib
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OUT = Path(__file__).parents[1] / "src/facetell/faces/weights"
SAME, VALID = "SAME_UPPER", "VALID"
# For each convolution, the pooling that follows it: its window and padding.
POOLS = {
    "pnet": [(2, SAME), None, None],
    "rnet": [(3, SAME), (3, VALID), None],
    "onet": [(3, SAME), (3, VALID), (2, SAME), None],
}


def convert(name: str) -> onnx.ModelProto:
    weights = list(joblib.load(distribution("mtcnn").locate_file(f"mtcnn/assets/weights/{name}.lz4")))
    # Fold the input's scaling, (x - 127.5) / 128, into the first convolution.
    weights[0] = weights[0] / 128
    weights[1] = weights[1] - 127.5 * weights[0].sum(axis=(0, 1, 2))
    nodes, constants = [], []

    def add(op: str, source: str, *arrays: np.ndarray, out: str = "", **attributes: object) -> str:
        names = [f"w{len(constants) + i}" for i in range(len(arrays))]
        constants.extend(
            numpy_helper.from_array(np.float32(a), n) for a, n in zip(arrays, names, strict=True)
        )
        nodes.append(helper.make_node(op, [source, *names], [out or f"x{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    x = add("Cast", add("Transpose", "pixels", perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
    spare = 0  # Channels are padded to a multiple of 16, the block size of ONNX Runtime's fast kernels.
    for pool in POOLS[name]:
        kernel, bias, slope = weights.pop(0), weights.pop(0), weights.pop(0).ravel()
        before, spare = spare, -len(bias) % 16
        kernel = np.pad(kernel.transpose(3, 2, 0, 1), [(0, spare), (0, before), (0, 0), (0, 0)])
        x = add("Conv", x, kernel, np.pad(bias, (0, spare)))
        # PReLU as a * x + (1 - a) * relu(x) stays in those kernels, and halves the time of a network.
        slope = np.pad(slope, (0, spare)).reshape(-1, 1, 1, 1)
        linear = add("Conv", x, slope, group=len(slope))
        x = add("Conv", add("Relu", x), 1 - slope, group=len(slope))
        nodes.append(helper.make_node("Add", [x, linear], [x := f"x{len(nodes)}"]))
        if pool:
            x = add("MaxPool", x, kernel_shape=[pool[0]] * 2, strides=[2, 2], auto_pad=pool[1])
    if name != "pnet":
        x = add("Flatten", add("Transpose", x, perm=[0, 3, 2, 1]))
        x = add("PRelu", add("Gemm", x, weights.pop(0), weights.pop(0)), weights.pop(0))
    # One output for all heads: four box offsets, the landmarks if any, and last the logit of a face.
    kernels, biases = weights[0::2], weights[1::2]
    for part in (kernels, biases):
        part[-1] = np.diff(part[-1])
    kernel, bias = np.concatenate(kernels, -1), np.concatenate(biases)
    if name == "pnet":
        add("Conv", x, kernel.transpose(3, 2, 0, 1), bias, out="output")
    else:
        add("Gemm", x, kernel, bias, out="output")

    rank = 4 if name == "pnet" else 2
    graph = helper.make_graph(
        nodes,
        name,
        [helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["batch", "height", "width", 3])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, [None] * rank)],
        constants,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


if __name__ == "__main__":
    for network in POOLS:
        onnx.save(convert(network), OUT / f"{network}.onnx")
