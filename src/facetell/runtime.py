"""ONNX Runtime sessions, set up the same way everywhere."""

import os
from pathlib import Path
from typing import TypeAlias

from facetell.workers import cores

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it on import. Nothing may leave the machine.

import onnxruntime

onnxruntime.disable_telemetry_events()

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(path: Path) -> Session:
    """Load a network, on a CUDA GPU where the installed ONNX Runtime offers one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # It keeps a plan for every input shape that it has seen.
    # Several networks and a decoder share the cores, so an idle one must not spin.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    wanted = ("CUDAExecutionProvider", "CPUExecutionProvider")
    return Session(path, options, [name for name in wanted if name in onnxruntime.get_available_providers()])
