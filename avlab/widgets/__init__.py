"""Controls for JupyterLab. They draw with the same functions as the still figures."""

from avlab.widgets.explorer import Choice, Explorer, Slider

__all__ = ["Choice", "Explorer", "Slider"]
