# Each target installs what it needs into .venv. To use an environment that is already set up,
# name its folder of programs: make book BIN="$CONDA_PREFIX/bin"
PYTHON ?= python3
BIN ?= .venv/bin
# The build goes to $(OUT)/_build.
OUT ?= .

ifeq ($(BIN),.venv/bin)
BOOK_TOOLS := .venv/installed-book
DEV_TOOLS := .venv/installed-dev
endif

ifneq ($(wildcard ../shared/data),)
export HOTHAND_DATA ?= $(abspath ../shared/data)
endif

.PHONY: book student data test test-install test-site lint bench record clean

# EDITION=real or EDITION=simulated. With neither, the real one if its data can be had.
book: $(BOOK_TOOLS)
	@edition=$(EDITION); \
	if ! HOTHAND_EDITION=$$edition "$(BIN)/python" -m hothand.datasets; then \
		[ -z "$$edition" ] || exit 1; \
		edition=simulated; \
		echo "The real data cannot be had, for the reason above. Building the simulated edition."; \
	fi; \
	HOTHAND_EDITION=$$edition "$(BIN)/jupyter-book" build . --path-output "$(OUT)" && \
	echo "The $${edition:-real} edition is at $(OUT)/_build/html/index.html"

student: book
	@echo "The notebooks without their solutions are in $(OUT)/_build/student"

data: $(BOOK_TOOLS)
	"$(BIN)/python" -m hothand.datasets

test: $(DEV_TOOLS)
	"$(BIN)/python" -m pytest -m "not site and not install"

test-install: $(DEV_TOOLS)
	"$(BIN)/python" -m pytest -m install tests/test_install.py

# Needs a built book, and chromium on PATH.
test-site: $(DEV_TOOLS)
	HOTHAND_BUILD="$(OUT)/_build" "$(BIN)/python" -m pytest -m site tests/site

lint: $(DEV_TOOLS)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

# Needs micromamba on PATH. PARTS="filters streaks" runs only those.
bench: $(DEV_TOOLS)
	"$(BIN)/python" -m benchmarks $(PARTS)

# Recompute the results that are kept in the repository.
record: $(BOOK_TOOLS)
	HOTHAND_EDITION=real "$(BIN)/python" book/record.py

clean:
	rm -rf "$(OUT)/_build"

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --editable ".[$*]"
	touch $@
