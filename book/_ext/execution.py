"""Run the chapters side by side, run them again when the package changes, and fail on warnings."""

import os
import re
from pathlib import Path

import nbformat
import sphinx.builders
from docutils import nodes
from sphinx.application import ENV_PICKLE_FILENAME, Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

import hothand

logger = logging.getLogger(__name__)

# Each chapter's kernel inherits these. BLAS threads spin while they wait, which would starve the
# chapter on the next core.
KERNEL_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TQDM_DISABLE": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
}
MOST_AT_ONCE = 4


def executed(app: Sphinx, page: str) -> nbformat.NotebookNode | None:
    """Read a page's notebook with its outputs, if it is a notebook."""
    if "kernelspec" not in app.env.metadata.get(page, {}):
        return None
    return nbformat.read(Path(app.env.mystnb_config.output_folder, f"{page}.ipynb"), as_version=4)


def fail_on_warnings(app: Sphinx) -> None:
    """Act as ``-W --keep-going`` does, and do not let a second build forget a warning."""
    app.keep_going, app.warningiserror = True, False
    saved = Path(app.doctreedir, ENV_PICKLE_FILENAME)
    before = saved.read_bytes() if saved.exists() else None

    def forget_failed_build(app: Sphinx, error: Exception | None) -> None:
        if error or app._warncount:
            saved.unlink(missing_ok=True)
            if before:
                saved.write_bytes(before)

    app.connect("build-finished", forget_failed_build)


def schedule(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    """Hand out the pages one at a time, slowest first."""
    os.environ.update(KERNEL_ENVIRONMENT)
    app.parallel = min(os.cpu_count() or 1, MOST_AT_ONCE)
    app.extensions["sphinx-mathjax-offline"].parallel_read_safe = True  # It only copies files.
    sphinx.builders.make_chunks = lambda pages, n: [[page] for page in pages]
    slow = [page for page in app.config.slowest_pages if page in pages]
    order = slow + [page for page in pages if page not in slow]
    # Sphinx starts the first few at once, then takes the rest from the end of the list.
    pages[:] = order[: app.parallel] + order[app.parallel :][::-1]


def write_serially(app: Sphinx, env: BuildEnvironment) -> None:
    """Write in one process, as some of the theme's extensions require."""
    app.parallel = 1


def check_page(app: Sphinx, doctree: nodes.document) -> None:
    """Report a notebook's Python warnings, and make it depend on all that it can read."""
    notebook = executed(app, app.env.docname)
    if notebook is None:
        return
    for pattern in app.config.notebook_inputs:
        for path in Path(app.srcdir).glob(pattern):
            app.env.note_dependency(str(path))
    for path in Path(hothand.__file__).parent.rglob("*.py*"):
        if path.suffix != ".pyc":
            app.env.note_dependency(str(path))
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr" and re.search(r"Warning: ", output.text):
                logger.warning("A cell warned:\n%s", output.text, location=app.env.docname)


def setup(app: Sphinx) -> None:
    """Connect the hooks."""
    app.add_config_value("slowest_pages", [], "")
    app.add_config_value("notebook_inputs", ["book/*.csv", "benchmarks/*.json"], "env")
    fail_on_warnings(app)
    app.connect("env-before-read-docs", schedule)
    app.connect("doctree-read", check_page)
    app.connect("env-updated", write_serially)
