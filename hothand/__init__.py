"""Do athletes really get hot? Latent-form models, streak tests and particle filters.

Every public name lives here or in ``hothand.datasets``, ``hothand.plots`` and
``hothand.published``. Names load on first use; ``__init__.pyi`` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
