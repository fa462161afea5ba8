"""The book's look: one style and palette, sliders, tables and plots of intervals."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
