# Each target installs what it needs into .venv. It takes Python 3.10 or newer and a C++ compiler.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
STAND_INS := $(CURDIR)/.venv/stand_ins

.PHONY: demo test lint install

demo: install
	$(BIN)/aas demo --out results/demo-$$(date +%Y%m%d-%H%M%S)

test: lint $(STAND_INS)/.built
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

# Small message packages, so that the tests reach the links to MAVROS and Nav2 where upstream's are missing.
$(STAND_INS)/.built: export AMENT_PREFIX_PATH := $(CURDIR)/.venv
$(STAND_INS)/.built: $(shell find test/messages -type f) | $(INSTALLED)
	@mkdir -p $(@D)
	if [ -d .venv/share/rosidl_cmake ]; then \
	  $(BIN)/cmake -S test/messages -B $(@D)/build -Wno-dev --log-level=WARNING -DCMAKE_INSTALL_PREFIX=$(@D) \
	    -DCMAKE_PREFIX_PATH=$(CURDIR)/.venv -DPython3_EXECUTABLE=$(CURDIR)/$(BIN)/python && \
	  $(BIN)/cmake --build $(@D)/build --target install --parallel 2 > $(@D)/build.log; fi
	touch $@
