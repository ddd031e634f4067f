"""Runs a network's linear layers with 8-bit weights, on the CPU.

This calls oneDNN's kernel. torchao, which succeeds torch's own quantization, was fifty times slower
than full precision on a processor without VNNI instructions.
"""

from typing import Any

import torch

from ..progress import logger
from .torch_support import sharing_weights

# Weights take seven of the bits, so that the sum of two products cannot overflow 16.
MAX_WEIGHT, MAX_INPUT, ZERO = 63, 127, 128


class Int8Linear(torch.nn.Module):
    """Each word piece has a scale of its own, so a text's score does not depend on its batch."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        # Some networks read these for their type.
        self.weight, self.bias = layer.weight, layer.bias
        whole, scales = _scaled(layer.weight.detach(), MAX_WEIGHT)
        self.scales, self.zeros = scales[:, 0], torch.zeros(len(scales), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack(whole.round().to(torch.int8), None)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        whole, scales = _scaled(inputs.reshape(-1, inputs.shape[-1]), MAX_INPUT)
        outputs = torch.ops.onednn.qlinear_pointwise(
            *(whole.add_(ZERO + 0.5).to(torch.uint8), 1.0, ZERO),
            *(self.packed, self.scales, self.zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        ).mul_(scales)
        if self.bias is not None:
            outputs += self.bias
        return outputs.reshape(*inputs.shape[:-1], -1).to(inputs.dtype)


def _scaled(rows: torch.Tensor, largest: int) -> tuple[torch.Tensor, torch.Tensor]:
    scales = rows.abs().amax(dim=1, keepdim=True).float().clamp(min=1e-12) / largest
    return rows / scales, scales


def quantized(model: Any) -> Any:
    """A copy, or the model itself where 8 bits cannot be used: a saved one opens anywhere."""
    if model.device.type != "cpu":
        logger.warning("`int8` is for the CPU, so the model runs on its device as it is.")
        return model
    try:
        Int8Linear(torch.nn.Linear(2, 2))(torch.ones(1, 2))
    except (AttributeError, RuntimeError):
        logger.warning("torch has no `int8` kernel for this processor, so the model runs as it is.")
        return model
    model = sharing_weights(model)
    for name, layer in list(model.named_modules()):
        if type(layer) is torch.nn.Linear:
            model.set_submodule(name, Int8Linear(layer))
    return model
