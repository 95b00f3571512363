# Short names for the CMake and Python commands.
BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= python3
JOBS ?= $(shell nproc)
VENV := .venv/bin
SOURCES = $(shell git ls-files '*.c' '*.h' '*.cu' '*.cpp')

.PHONY: all demo configure test lint bench install clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

all:
	cmake -S . -B $(BUILD)
	cmake --build $(BUILD) -j $(JOBS)

demo:
	cmake -S . -B $(BUILD)
	cmake --build $(BUILD) -j $(JOBS) --target cprim_demo
	$(BUILD)/cprim_demo

# The build folder with the tests and the Python package. Later commands can use `cmake --build` and `ctest` on it.
configure: $(VENV)/pip
	$(VENV)/pip install --quiet --no-compile --only-deps '.[test]'
	cmake -S . -B $(BUILD) -DCPRIM_TESTS=ON -DCPRIM_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/python

test: configure
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

# clang-tidy takes each file and its flags from the compile database.
lint: configure
	$(VENV)/pip install --quiet --only-deps '.[lint]'
	clang-format-22 --dry-run --Werror $(SOURCES)
	run-clang-tidy-22 -quiet -j $(JOBS) -p $(BUILD) $(filter %.c,$(SOURCES)) 'topk_(baseline_2|avx2_8|avx512_4).c' 'lu_(baseline_8_64|avx512_4_128).c'
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy

# For example: make bench SUITES="shapes hard"
bench: all $(VENV)/pip
	$(VENV)/pip install --quiet '.[bench]'
	$(VENV)/python bench/topk.py $(SUITES)
	$(BUILD)/cprim_overheads
	$(VENV)/python bench/host_cost.py
	$(VENV)/python bench/scan.py
	$(VENV)/python bench/sort.py
	$(VENV)/python bench/merge.py
	$(VENV)/python bench/map.py --library $(BUILD)/libcprim.so
	$(VENV)/python bench/sweep.py
	$(VENV)/python bench/growth.py

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD) .venv

$(VENV)/pip:
	$(PYTHON) -m venv --upgrade-deps .venv
