# Short names for the CMake and Python commands.
BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= python3
JOBS ?= $(shell nproc)
VENV := .venv/bin
SOURCES = $(shell git ls-files '*.c' '*.h' '*.cu' '*.cpp')

.PHONY: all demo test lint bench install clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

all:
	cmake -S . -B $(BUILD)
	cmake --build $(BUILD) -j $(JOBS)

demo:
	cmake -S . -B $(BUILD)
	cmake --build $(BUILD) -j $(JOBS) --target cprim_demo
	$(BUILD)/cprim_demo

test: $(VENV)/pip
	cmake -S . -B $(BUILD) -DCPRIM_TESTS=ON
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	$(VENV)/pip install --quiet '.[test]'
	CPRIM_BUILD=$(BUILD) $(VENV)/pytest tests

# clang-tidy takes each file and its flags from the compile database.
lint: $(VENV)/pip
	$(VENV)/pip install --quiet --only-deps '.[lint]'
	cmake -S . -B $(BUILD)/lint -DCPRIM_TESTS=ON -DCPRIM_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/python
	clang-format-22 --dry-run --Werror $(SOURCES)
	run-clang-tidy-22 -quiet -j $(JOBS) -p $(BUILD)/lint $(filter %.c,$(SOURCES)) 'topk_(baseline_2|avx2_8|avx512_4).c' 'lu_(baseline_8_64|avx512_4_128).c'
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

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD) .venv

$(VENV)/pip:
	$(PYTHON) -m venv --upgrade-deps .venv
