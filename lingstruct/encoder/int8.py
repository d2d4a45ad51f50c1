"""Linear layers that multiply 8-bit integers, several times as fast as floats where the processor has VNNI."""

from typing import Any

import numpy as np
import torch

from lingstruct._ext import int8 as kernels


def is_fast() -> bool:
    """Elsewhere torch multiplies integers in a plain loop."""
    return bool(torch.backends.mkldnn.is_available() and torch.cpu._is_vnni_supported())


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """Each row of the input has its own scale, so a sentence's result does not depend on its batch.

    A few of a transformer's dimensions are always far larger than the rest, and would use up the 8 bits. So the
    input is centred, and its range shared with the weights, as in SmoothQuant (Xiao et al. 2023). The first
    input that the layer gets is the sample from which it learns these.
    """

    def __init__(self, linear: Any):
        super().__init__()
        self.linear = linear

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        if self.linear is not None:
            self._calibrate(rows)
        codes, steps = np.empty(rows.shape, np.int8), np.empty(len(rows), np.float32)
        kernels.quantize(rows.contiguous().numpy(), self.gain, self.shift, codes, steps)
        products = torch._int_mm(torch.from_numpy(codes), self.codes)
        kernels.rescale(products.numpy(), steps, self.steps, self.offsets)
        return products.view(torch.float32).view(*inputs.shape[:-1], -1)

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
        self.codes = torch.from_numpy(codes).t().contiguous()
        self.linear = None


def replace_linear_layers(network: Any) -> None:
    """Those within the network's stack of layers. Run it on a sample next."""
    for stack in [module for module in network.modules() if isinstance(module, torch.nn.ModuleList)]:
        for parent in list(stack.modules()):
            for name, child in list(parent.named_children()):
                if type(child) is torch.nn.Linear and not isinstance(parent, Int8Linear):
                    setattr(parent, name, Int8Linear(child))
