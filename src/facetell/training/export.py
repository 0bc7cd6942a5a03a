"""Write a network as ONNX, and check that it still says the same."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx.external_data_helper import set_external_data

from facetell.errors import ModelError
from facetell.features import Inputs
from facetell.models.card import NETWORK
from facetell.models.model import Network
from facetell.training.loop import collate
from facetell.training.network import Detector

TRUNK = "trunk.bin"


def export(network: Detector, samples: Sequence[Inputs], folder: Path) -> tuple[Network, float]:
    """Write the network into `folder`. Returns it loaded, and its scores' mean distance from PyTorch's."""
    network.eval()
    example = collate([[samples[0]] * (1 if network.quantised else 2)])
    arguments = tuple(example[name] for name in network.inputs)
    batched: Any = torch.export.ShapesCollection()  # type: ignore[no-untyped-call]
    for name in network.inputs:
        batched[example[name]] = {0: torch.export.Dim.DYNAMIC}
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            arguments,
            input_names=network.inputs,
            output_names=network.outputs,
            dynamic_shapes=None if network.quantised else batched.dynamic_shapes(network, arguments),
            opset_version=18,
            optimize=not network.frozen(),  # Optimising renames tensors, and training goes on from them by name.
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.initializer, *graph.value_info, *graph.input, *graph.output):
        part.ClearField("metadata_props")  # Stack traces, with the paths of the trainer's machine.
    frozen = set(network.frozen())
    graph.initializer.sort(key=lambda tensor: tensor.name)
    for tensor in graph.initializer:
        if tensor.name in frozen:
            set_external_data(tensor, TRUNK)
    onnx.save(model, folder / NETWORK)
    if frozen:
        (folder / TRUNK).chmod((folder / NETWORK).stat().st_mode)

    exported = Network(folder / NETWORK)
    with torch.no_grad():
        expected = torch.cat([network.logits(collate([[sample]])) for sample in samples]).sigmoid()
    distance = (torch.tensor(exported.run(samples).logits).sigmoid() - expected).abs().mean().item()
    if not distance <= (0.04 if network.quantised else 1e-3):
        raise ModelError(
            f"The exported network's scores lie {distance:.3f} from PyTorch's, so it is not kept."
        )
    return exported, distance
