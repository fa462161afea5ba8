"""Read the built book's pages, and run its notebooks."""

import functools
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jupytext
import nbclient
import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from traitlets.config import Config

import hothand as hh

pytestmark = pytest.mark.site

ROOT = Path(__file__).parents[2]
CHAPTERS = [
    entry["file"].removeprefix("book/")
    for entry in yaml.safe_load((ROOT / "_toc.yml").read_text())["parts"][0]["chapters"]
]
MARKUP = r"\{[a-z:-]+\}`|```\{|^:::|^:[a-z]+:|^\([\w-]+\)="


@functools.cache
def read(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def test_no_internal_link_is_broken(html):
    pages = list(html.glob("book/*.html"))
    assert len(pages) > len(CHAPTERS)
    for page in pages:
        for tag in read(page).select("a[href], img[src]"):
            link = urlsplit(tag.get("href") or tag["src"])
            if not link.scheme:
                target = (page.parent / unquote(link.path)).resolve() if link.path else page
                assert target.is_file(), f"{page.name}: {link.path}"
                if link.fragment:
                    assert read(target).find(id=link.fragment), f"{page.name}: {link.geturl()}"


def test_every_page_or_none_says_that_it_is_simulated(html):
    pages = [*html.glob("book/*.html"), html / "search.html"]
    outputs = read(html / "book/free-throws.html").select(".cell_output")
    real = any("LeBron James" in output.text for output in outputs)
    assert {"Simulated edition." in read(page).body.text for page in pages} == {not real}


def test_the_reference_has_every_public_name(html):
    for space in (hh, hh.datasets, hh.plots, hh.published):
        for name in space.__all__:
            if callable(getattr(space, name)):
                assert read(html / "book/api.html").find(id=f"{space.__name__}.{name}"), name


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_has_its_parts(html, name):
    page = read(html / f"book/{name}.html")
    assert len(page.select("div.exercise")) == len(page.select("div.solution:has(.cell)")) == 3
    assert page.select_one(f"a[href='../_sources/notebooks/{name}.ipynb']")
    assert not re.search(MARKUP, page.article.text, re.MULTILINE)
    for image in page.select("article img:not(.hothand-result img)"):
        assert image.find_parent("figure").select_one("figcaption .caption-number")
        assert " " in image["alt"].split("(")[0].strip(), "Alt text is missing."


@pytest.mark.parametrize("name", CHAPTERS)
def test_notebooks_hold_the_code_and_no_markup(html, name):
    def code(notebook):
        return [cell.source.strip() for cell in notebook.cells if cell.cell_type == "code"]

    source = code(jupytext.read(ROOT / f"book/{name}.md"))
    download = nbformat.read(html / f"_sources/notebooks/{name}.ipynb", as_version=4)
    student = nbformat.read(html.parent / f"student/{name}.ipynb", as_version=4)
    nbformat.validate(download)
    assert code(download)[-len(source) :] == source
    prose = "\n".join(cell.source for cell in download.cells if cell.cell_type == "markdown")
    assert not re.search(MARKUP, prose, re.MULTILINE)
    solutions = read(html / f"book/{name}.html").select("div.solution .cell")
    assert code(student).count("# Your answer") == 3
    assert len(code(student)) == len(code(download)) - len(solutions) + 3


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_download_runs_outside_the_checkout(html, name, tmp_path):
    notebook = nbformat.read(html / f"_sources/notebooks/{name}.ipynb", as_version=4)
    sockets = Config(KernelManager={"transport": "ipc", "ip": str(tmp_path / "k")})  # No port race.
    nbclient.execute(notebook, cwd=tmp_path, timeout=1800, config=sockets)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
