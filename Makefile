# Each target installs what it needs into .venv. It takes Python 3.10 or newer and a C++ compiler.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint install

demo: install
	$(BIN)/aas demo --out results/demo-$$(date +%Y%m%d-%H%M%S)

test: lint
	$(BIN)/python -m pytest -n 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The install is editable, so only a change to the messages or to the build repeats it.
$(INSTALLED): pyproject.toml setup.py CMakeLists.txt $(wildcard cmake/* msg msg/* srv srv/*) | $(BIN)/pip
	@echo "Installing the libraries and building the ROS messages. This takes a minute or two, once."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[ros,dev]"
	touch $@
