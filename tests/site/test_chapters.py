"""Read the chapters' source, which needs no build."""

import ast
import re
import symtable
from pathlib import Path

import jupytext
import pytest

BOOK = Path(__file__).parents[2] / "book"
NOTEBOOKS = [path for path in sorted(BOOK.glob("*.md")) if "kernelspec:" in path.read_text("utf-8")]


def code_cells(path):
    """Yield each code cell with its tags, to which "solution" is added inside a solution."""
    in_solution = False
    for cell in jupytext.read(path).cells:
        if cell.cell_type == "code":
            yield cell.source, {*cell.metadata.get("tags", []), *["solution"] * in_solution}
        elif marks := re.findall(r"\{solution-(start|end)\}", cell.source):
            in_solution = marks[-1] == "start"


def global_names(scope):
    """Find the global names that a scope and those inside it read."""
    read = {s.get_name() for s in scope.get_symbols() if s.is_referenced() and s.is_global()}
    return read.union(*map(global_names, scope.get_children()))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_visible_code_needs_no_folded_cell_and_nothing_needs_a_solution(path):
    made_in, faults = {}, []
    for source, tags in code_cells(path):
        folded = any(tag.startswith(("hide-input", "hide-cell", "remove-")) for tag in tags)
        kind = "solution" if "solution" in tags else "folded" if folded else "visible"
        scope = symtable.symtable(source, path.name, "exec")
        bound = {s.get_name() for s in scope.get_symbols() if s.is_assigned() or s.is_imported()}
        for name in global_names(scope) - bound:
            kinds = made_in.get(name, {"visible"})
            if not kinds & {"visible", kind}:
                faults.append(f"A {kind} cell reads `{name}`, made in a {min(kinds)} cell.")
        for name in bound:
            made_in.setdefault(name, set()).add(kind)
    assert not faults


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_table_ends_its_cell_so_that_it_is_shown(path):
    earlier = [step for source, _ in code_cells(path) for step in ast.parse(source).body[:-1]]
    assert not [text for text in map(ast.unparse, earlier) if text.startswith("hh.plots.table(")]


@pytest.mark.parametrize("path", sorted(BOOK.glob("build-*.md")), ids=lambda path: path.stem)
def test_each_step_has_a_starter_a_check_and_a_checked_solution(path):
    steps = [
        min(kinds)
        for source, tags in code_cells(path)
        if (kinds := tags & {"starter", "check", "solution"})
        and ("raise NotImplementedError" in source or "\ncheck(" in f"\n{source}")
    ]
    assert steps == ["starter", "check", "solution"] * path.read_text("utf-8").count("{exercise}")
