"""The API reference: every public name, examples that run as shown, and links to the names."""

import ast
import doctest
import importlib
import inspect
import re
import sys
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from sphinx.util.nodes import make_refnode

from hothand._core.result import Result

NAMESPACES = ["hothand", "hothand.datasets", "hothand.plots", "hothand.published"]
# The nodes that may be names (code, single backticks, types), and those that take no link inside.
NAMED_IN = {"literal", "title_reference", "emphasis"}
UNLINKED = {"reference", "title", "desc_signature"}
# Show inherited members too, except those that come from the two classes named.
MEMBERS = "\n   :members:\n   :inherited-members: BaseException, Generic"


def is_returned(value: object) -> bool:
    """Say whether this is the class of a result or an error, which users get and do not make."""
    endings = ("Result", "Error", "Fit", "Test", "Slider", "Table")
    return inspect.isclass(value) and (
        issubclass(value, Result | Exception) or value.__name__.endswith(endings)
    )


def hide_constructor(
    app: Sphinx, what: str, name: str, value: object, *_: object
) -> tuple[str, None] | None:
    """Show such a class without the arguments that the package makes it from."""
    return ("", None) if is_returned(value) else None


class PublicNames(SphinxDirective):
    """Document a namespace's names: those of one subpackage, or all that the page still lacks."""

    required_arguments = 1
    optional_arguments = 1

    def run(self) -> list[nodes.Node]:
        """Write a line of links, and an autodoc directive for each name."""
        namespace, home = self.arguments[0], self.arguments[-1]
        module = importlib.import_module(namespace)
        self.env.note_dependency(f"{module.__file__}i")
        listed = self.env.temp_data.setdefault("public_names", set())
        links, blocks = [], []
        for name in sorted(module.__all__, key=lambda name: is_returned(getattr(module, name))):
            value, path = getattr(module, name), f"{namespace}.{name}"
            if callable(value) and f"{value.__module__}.".startswith(home) and path not in listed:
                listed.add(path)
                kind = "class" if inspect.isclass(value) else "function"
                members = MEMBERS if kind == "class" else ""
                links.append(f"{{py:obj}}`~{path}`")
                blocks.append(f".. auto{kind}:: {path}{members}")
        text = "\n\n".join([" · ".join(links), "```{eval-rst}", *blocks, "```"])
        return self.parse_text_to_nodes(text) if blocks else []


def free_names(source: str) -> set[str]:
    """Find the names that some code reads and never binds."""
    read, bound = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.split(".")[0])
    return read - bound


def import_line(name: str, value: object) -> str | None:
    """Say how a user imports a module or one of the package's public names."""
    if inspect.ismodule(value):
        return f"import {value.__name__} as {name}".replace(f" {name} as", "")
    for namespace in NAMESPACES:
        if getattr(importlib.import_module(namespace), name, None) is value:
            return f"from {namespace} import {name}"
    return None


def add_imports(
    app: Sphinx, what: str, name: str, value: Any, options: object, lines: list[str]
) -> None:
    """Start an example with the imports that, as a doctest, it gets from its module."""
    examples = doctest.DocTestParser().get_examples("\n".join(lines))
    home = sys.modules.get(getattr(getattr(value, "fget", value), "__module__", ""))
    known = {"hh": sys.modules["hothand"], **(vars(home) if home else {})}
    needed = free_names("".join(example.source for example in examples)) & known.keys()
    for line in sorted(filter(None, (import_line(name, known[name]) for name in needed))):
        lines.insert(examples[0].lineno, f"{' ' * examples[0].indent}>>> {line}")


def write_see_also(
    app: Sphinx, what: str, name: str, value: object, options: object, lines: list[str]
) -> None:
    """Set the section See Also. Napoleon would drop the words in "one, other : Words"."""
    if "See Also" not in lines:
        return
    start = lines.index("See Also")
    end = [*lines, ""].index("", start)
    block = ["", ".. seealso::"]  # A second blank line ends the section before it.
    for entry in re.split(r"\n(?! )", "\n".join(lines[start + 2 : end])):
        names, _, words = " ".join(entry.split()).partition(" : ")
        block += ["", "   " + re.sub(r"[\w.]+", r"`\g<0>`", names), f"      {words}"]
    lines[start:end] = block


def link_names(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Link ``hh.name`` anywhere in the book, and the bare names in the reference, to its entry."""
    objects = app.env.domains["py"].objects
    for node in list(doctree.findall(lambda node: node.tagname in NAMED_IN)):
        above = list(ancestors(node))
        found = re.fullmatch(r"(hh\.|hothand\.)?([\w.]+)(\(.*\))?", node.astext())
        if not found or any(parent.tagname in UNLINKED for parent in above):
            continue
        # The full names of the entries that hold the node, such as "hothand.FormModel.fit".
        entries = [
            name for parent in above if parent.tagname == "desc" for name in parent[0]["ids"]
        ]
        scopes = ["hothand"] if found[1] or entries else []
        if entries and not found[1] and node.tagname != "emphasis":
            scopes += [entries[0].rpartition(".")[0], entries[0]]
        paths = [f"{scope}.{found[2]}" for scope in scopes]
        if path := next((path for path in paths if path in objects and path not in entries), None):
            target = objects[path]
            link = make_refnode(app.builder, page, target.docname, target.node_id, node.deepcopy())
            node.replace_self(link)


def ancestors(node: nodes.Node) -> list[nodes.Element]:
    """List the elements that hold a node, from the innermost."""
    return [node.parent, *ancestors(node.parent)] if node.parent else []


def setup(app: Sphinx) -> None:
    """Register the directive and connect the hooks."""
    app.add_directive("public-names", PublicNames)
    app.connect("autodoc-process-signature", hide_constructor)
    app.connect("autodoc-process-docstring", write_see_also, priority=400)
    app.connect("autodoc-process-docstring", add_imports, priority=900)
    app.connect("doctree-resolved", link_names)
