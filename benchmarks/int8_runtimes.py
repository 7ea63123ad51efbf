"""Time a feed-forward part of LaBSE in each int8 runtime. First `pip install torchao onnx onnxruntime openvino`."""

import copy
import sys
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import torch
from common import hardware, print_table, timed
from torch import nn

from hf_nmt_align.models.cpu.int8 import Int8Product, sound_levels

TOKENS, WIDTH, INNER, BLOCK = 1600, 768, 3072, 128


def rounded(layer: nn.Linear) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights as bytes around 128, and each output's scale."""
    scales = layer.weight.abs().amax(1, keepdim=True) / 127
    return ((layer.weight / scales).round() + 128).to(torch.uint8).numpy(), scales.numpy()


def ours(network: nn.Sequential) -> Callable[..., Any]:
    up, down = (Int8Product(layer.weight, layer.bias, sound_levels()) for layer in network[::2])
    return lambda states: torch.cat([down(network[1](up(some))) for some in states.split(512)])


def torchao(network: nn.Sequential) -> Callable[..., Any]:
    from torchao.quantization import Int8DynamicActivationInt8WeightConfig, quantize_

    quantize_(network := copy.deepcopy(network), Int8DynamicActivationInt8WeightConfig())
    return network


def onnx_runtime(network: nn.Sequential) -> Callable[..., Any]:
    """`MatMulNBits` is its one product that does not share a scale among all tokens."""
    import onnxruntime
    from onnx import helper, numpy_helper

    nodes, constants = [], {}
    for layer, given, name in zip(network[::2], ("x", "active"), ("inner", "y"), strict=True):
        (weights, scales), blocks = rounded(layer), layer.in_features // BLOCK
        own = weights.reshape(-1, blocks, BLOCK), scales.repeat(blocks, 1), layer.bias.detach().numpy()
        constants |= {f"{name}{k}": value for k, value in enumerate(own)}
        shape = {"K": layer.in_features, "N": layer.out_features, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        nodes.append(
            helper.make_node(
                "MatMulNBits", [given, f"{name}0", f"{name}1"], [f"{name}3"], domain="com.microsoft", **shape
            )
        )
        nodes.append(helper.make_node("Add", [f"{name}3", f"{name}2"], [name]))
    nodes.insert(2, helper.make_node("Gelu", ["inner"], ["active"]))
    ends = ([helper.make_tensor_value_info(name, 1, [None, WIDTH])] for name in "xy")
    graph = helper.make_graph(nodes, "part", *ends, [numpy_helper.from_array(v, k) for k, v in constants.items()])
    sets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    session = onnxruntime.InferenceSession(
        helper.make_model(graph, opset_imports=sets, ir_version=10).SerializeToString()
    )
    return lambda states: session.run(None, {"x": states.numpy()})[0]


def openvino(network: nn.Sequential) -> Callable[..., Any]:
    sys.modules["openvino_telemetry"] = None  # or importing it reports to its makers
    import openvino.opset13 as op
    from openvino import Core, Model

    def product(layer: nn.Linear, states: Any) -> Any:
        weights, scales = rounded(layer)
        weights, zeros = (
            op.convert(op.constant(one), np.float32) for one in (weights, np.full(scales.shape, 128, np.uint8))
        )
        weights = op.multiply(op.subtract(weights, zeros), op.constant(scales))
        return op.add(op.matmul(states, weights, False, True), op.constant(layer.bias.detach().numpy()[None]))

    given = op.parameter([-1, WIDTH], np.float32)
    model = Model([product(network[2], op.gelu(product(network[0], given), "erf"))], [given])
    compiled = Core().compile_model(model, "CPU", {"DYNAMIC_QUANTIZATION_GROUP_SIZE": str(BLOCK)})
    return lambda states: compiled(states.numpy())[0]


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    part, inputs = (
        nn.Sequential(nn.Linear(WIDTH, INNER), nn.GELU(), nn.Linear(INNER, WIDTH)),
        torch.randn(TOKENS, WIDTH),
    )
    runtimes = {
        "torch, float32": part,
        **{make.__name__: make(part) for make in (ours, torchao, onnx_runtime, openvino)},
    }
    print(hardware(), "\n")
    rows = []
    for name, run in runtimes.items():
        error = (torch.as_tensor(run(inputs)) - part(inputs)).norm() / part(inputs).norm()
        rows.append([name, f"{1000 * median(timed(partial(run, inputs))[1] for _ in range(15)):.0f}", f"{error:.3f}"])
    print_table(["Runtime", "Milliseconds", "Relative error"], rows)
