"""List the package's public names in the API reference, so that none can be left out."""

import importlib
import inspect

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective


class PublicNames(SphinxDirective):
    """Document the names of a namespace: all of them, or those defined under one subpackage."""

    required_arguments = 1
    optional_arguments = 1

    def run(self) -> list[nodes.Node]:
        """Write an autodoc directive for each name."""
        namespace, home = self.arguments[0], self.arguments[-1]
        module = importlib.import_module(namespace)
        self.env.note_dependency(f"{module.__file__}i")
        blocks = []
        for name in sorted(module.__all__, key=lambda name: name.endswith(("Result", "Error"))):
            value = getattr(module, name)
            if callable(value) and value.__module__.startswith(f"{home}."):
                kind = "class" if inspect.isclass(value) else "function"
                members = "\n   :members:" if kind == "class" else ""
                blocks.append(f".. auto{kind}:: {namespace}.{name}{members}")
        return self.parse_text_to_nodes("\n\n".join(["```{eval-rst}", *blocks, "```"]))


def setup(app: Sphinx) -> None:
    """Register the directive."""
    app.add_directive("public-names", PublicNames)
