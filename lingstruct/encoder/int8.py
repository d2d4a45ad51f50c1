"""Linear layers that multiply 8-bit integers, several times as fast as floats where the processor has VNNI or AMX."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers.activations import GELUActivation

from lingstruct._ext import int8 as kernels

# What BERT and DistilBERT call a linear layer and the activation that follows it.
_ACTIVATED = {"dense": "intermediate_act_fn", "lin1": "activation"}
_CACHE_LINE = 64


def is_fast() -> bool:
    """Elsewhere torch multiplies integers in a plain loop."""
    return bool(torch.backends.mkldnn.is_available() and torch.cpu._is_vnni_supported())


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """Each row of the input has its own scale, so a sentence's result does not depend on its batch.

    A few of a transformer's dimensions are always far larger than the rest, and would use up the 8 bits. So the
    input is centred, and its range shared with the weights, as in SmoothQuant (Xiao et al. 2023). The first
    input that the layer gets is the sample from which it learns these.

    Args:
        activate: whether to apply GELU to the outputs.
    """

    def __init__(self, linear: Any, activate: bool = False):
        super().__init__()
        self.linear, self.activate = linear, activate
        self.tiled = kernels.has_tiles() and not (
            linear.out_features % kernels.BLOCK or linear.in_features % kernels.DEPTH
        )

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        if self.linear is not None:
            self._calibrate(rows)
        n_rows, depth = rows.shape
        codes, steps = _aligned(n_rows + -n_rows % kernels.BLOCK, depth), np.empty(n_rows, np.float32)
        kernels.quantize(rows.contiguous().numpy(), self.gain, self.shift, codes[:n_rows], steps)
        outputs = torch.empty(n_rows, len(self.steps), dtype=torch.float32)
        scaling = steps, self.steps, self.offsets, self.activate
        if self.tiled:
            kernels.multiply(codes, self.codes, *scaling, outputs.numpy())
        else:
            products = torch._int_mm(torch.from_numpy(codes[:n_rows]), torch.from_numpy(self.codes))
            kernels.rescale(products.numpy(), *scaling, outputs.numpy())
        return outputs.view(*inputs.shape[:-1], -1)

    def _calibrate(self, sample: torch.Tensor) -> None:
        weight, bias = self.linear.weight, self.linear.bias
        centre = sample.mean(0)
        spread = (sample - centre).square().mean(0).sqrt()
        spread = spread.clamp(min=max(float(spread.median()), 1e-6))  # a dimension may be quiet only in this sample
        gain = (weight.square().mean(0).sqrt().clamp(min=1e-6) / spread).sqrt()
        self.gain, self.shift = gain.numpy(), (-centre * gain).numpy()
        self.offsets = (weight @ centre if bias is None else weight @ centre + bias).numpy()
        codes, self.steps = np.empty(weight.shape, np.int8), np.empty(len(weight), np.float32)
        kernels.quantize(weight.contiguous().numpy(), 1 / self.gain, np.zeros_like(self.gain), codes, self.steps)
        self.codes = panels_of(codes) if self.tiled else np.ascontiguousarray(codes.T)
        self.linear = None


def panels_of(codes: NDArray[np.int8]) -> NDArray[np.int8]:
    """(outputs, inputs) weights as `kernels.multiply` reads them. A tile's row has 4 inputs of each of 16 outputs."""
    n_outputs, depth = codes.shape
    fours = codes.view(np.int32).reshape(n_outputs // kernels.BLOCK, 2, 16, depth // kernels.DEPTH, 16)
    panels = _aligned(len(fours), depth * kernels.BLOCK)
    panels.view(np.int32)[:] = fours.transpose(0, 3, 1, 4, 2).reshape(len(fours), -1)
    return panels


def _aligned(n_rows: int, width: int) -> NDArray[np.int8]:
    """Tiles load twice as quickly from the start of a cache line."""
    memory = np.empty(n_rows * width + _CACHE_LINE, np.int8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + n_rows * width].reshape(n_rows, width)


def replace_linear_layers(network: Any) -> None:
    """Those within the network's stack of layers. Run it on a sample next."""
    for stack in [module for module in network.modules() if isinstance(module, torch.nn.ModuleList)]:
        for parent in list(stack.modules()):
            for name, child in list(parent.named_children()):
                if type(child) is torch.nn.Linear and not isinstance(parent, Int8Linear):
                    activate = type(getattr(parent, _ACTIVATED.get(name, ""), None)) is GELUActivation
                    setattr(parent, name, Int8Linear(child, activate))
                    if activate:
                        setattr(parent, _ACTIVATED[name], torch.nn.Identity())
