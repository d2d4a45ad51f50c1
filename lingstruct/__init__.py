"""Language tools where annotation is missing."""

import lazy_loader

__version__ = "0.1.0"

# Names load on first use, so that the command line starts quickly and the decoders need only NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
