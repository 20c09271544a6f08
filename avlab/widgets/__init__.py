"""Controls for JupyterLab. Each function displays its widget, or only the picture where nobody watches."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
