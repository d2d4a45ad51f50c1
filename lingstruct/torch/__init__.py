"""The decoders as PyTorch layers and functions. Needs the `torch` extra.

The kernels run on the CPU, on PyTorch's number of threads. Tensors on another device are copied there and back.
"""

from lingstruct.torch.functions import log_partition, marginals
from lingstruct.torch.layers import CRF, TreeCRF

__all__ = ["CRF", "TreeCRF", "log_partition", "marginals"]
