"""The examples in the manual."""

import doctest
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

import cprim
from tensors import HAS_GPU

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
C_START = """
#include <cprim/cprim.h>
#include <stdio.h>
#include <stdlib.h>
struct point { float x, y; };
void check(cprim_status);
void example() {
"""


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if ">>> " in text])
def test_python_examples_show_true_results(name):
    if not HAS_GPU and re.search(r"^>>> .*cuda", PAGES[name], re.MULTILINE):
        pytest.skip("no GPU")
    names = {"cprim": cprim, "numpy": np, "np": np, "torch": torch}
    examples = doctest.DocTestParser().get_doctest(PAGES[name], names, name, name, 0)
    assert not doctest.DocTestRunner().run(examples).failed


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```c\n" in text and name != "tuning.md"])
def test_c_examples_lack_only_their_variables(name):
    """The whole programs in examples/ are run by ctest."""
    for example in re.findall(r"```c\n(.*?)```", PAGES[name], re.DOTALL):
        command = ["cc", "-std=c23", "-fsyntax-only", f"-I{ROOT}/include", "-xc", "-"]
        program = C_START + re.sub(r"#include.*", "", example) + "}"
        log = subprocess.run(command, input=program, capture_output=True, text=True).stderr
        errors = re.findall(r"error: (.*)", log)
        assert [error for error in errors if not re.match(r".(?!CPRIM_|cprim_)\w+. undeclared", error)] == []
