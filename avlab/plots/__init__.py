"""Figures. Each function draws on ``ax=``, or else on pyplot's current axes, and returns the axes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
