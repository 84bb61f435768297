"""OpenVINO, which runs every local model but the predictor. Import it from here alone."""

import sys

# Importing OpenVINO reports to Intel, unless its package for that cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402
import openvino.opset13 as ops  # noqa: E402
import openvino_genai as genai  # noqa: E402

__all__ = ["genai", "openvino", "ops"]
