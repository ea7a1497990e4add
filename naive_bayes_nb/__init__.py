"""Naive Bayes for tables and text, exported from the book that derives it."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use, so the command line starts fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# A star import leaves out the plots, which load Matplotlib.
__all__ = [name for name in __all__ if not name.startswith("plot_")]
