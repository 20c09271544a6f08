"""Audiovisual speaker recognition: who speaks, judged by voice, by lips, and by both.

The public names are listed in ``__init__.pyi``. Each is imported when it is first used, so ``import avlab`` is instant.
"""

import lazy_loader

from avlab import source  # noqa: F401 - notes the state of the code before any of it is imported

__version__ = "0.2.1"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
