"""What this book adds to Jupyter Book. Each module is a small Sphinx extension."""

from sphinx.application import Sphinx

from . import execution, online, prose


def setup(app: Sphinx) -> dict[str, bool]:
    """Register every part."""
    for part in (execution, prose, online):
        part.setup(app)
    return {"parallel_read_safe": True}
