"""The tuner on the emulator, whose clock counts threads and so has no noise."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"


@pytest.fixture
def headers(tmp_path):
    return Path(shutil.copytree(SOURCE / "tuning", tmp_path / "src/tuning"))


@pytest.fixture
def run(build, emulator, tmp_path):
    def run_program(program, *words, status=0, architecture=90, **variables):
        environment = os.environ | emulator | {"CPRIM_CACHE_DIR": str(tmp_path / "cache"), "OMP_NUM_THREADS": "1"}
        environment |= {"CPRIM_EMULATOR_ARCHITECTURE": str(architecture), "CPRIM_EMULATOR_MEMORY_BYTES": "3000000"}
        command = [build / program, *map(str, words)]
        done = subprocess.run(command, env=environment | variables, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run_program


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def definitions(text):
    return {found[1]: found[0] for found in re.finditer(r"static const struct \w+ (\w+).*?};", text, re.DOTALL)}


def used_by(architecture, text):
    """The definitions that an architecture's entries lead to."""
    known = definitions(text)
    names = re.findall(rf"{{ *{architecture}, &(\w+),", text)
    for name in names:
        names.extend(set(re.findall(r"\w+", known[name])) & set(known) - set(names))
    return {name: known[name] for name in names}


def assert_compile(headers):
    program = "".join(f'#include "tuning/{name}"\n' for name in texts(headers))
    command = ["cc", "-std=c23", "-Wall", "-Werror", "-fsyntax-only", "-I", headers.parent, "-I", SOURCE, "-xc", "-"]
    subprocess.run(command, input=program, text=True, check=True)


def test_search_outlives_bad_candidates_and_writes_only_the_best(run, tmp_path):
    before = (Path(__file__).parent / "toy.h").read_text()
    (tmp_path / "toy.h").write_text(before)
    done = run("tune_search_test", tmp_path, architecture=100)
    assert re.search(r"3 kept, [1-9] unfit, [1-9] wrong, [2-9] faulted", done.stderr.splitlines()[-1])
    assert "risky, row 0: kind 1, work 2: wrong result (u32, 1000 items)" in done.stderr
    assert "risky, row 0: kind 4, work 2: it faulted or hung" in done.stderr
    assert "100 items    -85.7%\n1000 items   -76.9%\n" in done.stdout
    added = [line for line in (tmp_path / "toy.h").read_text().splitlines() if line not in before.splitlines()]
    assert added == [
        "static const struct toy_shape quick_sm100 = {0, 2};",
        "static const struct toy_policy toy_rows_sm100[] = {",
        "    /* count  shape           work */",
        "    {    100, &quick_sm100, 100000}, /* a row's remark */",
        "    {   1000, &risky,            0},",
        "static const struct toy_tuning toy_sm100 = {.rows = toy_rows_sm100, .spare = 7, .bytes = 2 << 20, .idle = 2};",
        '    {       100, &toy_sm100,    "cprim emulator"},',
    ]


@pytest.mark.parametrize(("source", "target"), [(90, 90), (80, 80), (90, 100), (0, 86)])
def test_rewriting_leaves_other_architectures_and_comments_alone(run, headers, source, target):
    before = texts(headers)
    run("tune_rewrite_test", headers, source, target)
    assert_compile(headers)
    for name, text in texts(headers).items():
        for other in {80, 90, "OTHER_GPUS"} - {target}:
            assert used_by(other, text) == used_by(other, before[name])
        assert text.count('" New  GPU"') == text.count("struct tuned_gpu ") or name == "form.h"
        assert set(re.findall(r"\w+", " ".join(re.findall(r"/\*.*?\*/", before[name], re.DOTALL)))) <= set(
            re.findall(r"\w+", text)
        )


def test_one_command_tunes_a_new_architecture_and_caches_nothing(run, headers, tmp_path):
    before = texts(headers)
    done = run("cprim", "tune", "transform", "--seconds", 2, architecture=120)
    assert "wrote sm_120 into src/tuning/transform.h" in done.stdout
    assert "s left" in done.stderr
    after = texts(headers)
    assert re.search(r'{ +120, &transform_\w+, +"cprim emulator"},', after["transform.h"])
    assert [name for name in after if after[name] != before[name]] == ["transform.h"]
    assert not (tmp_path / "cache").exists()
    assert_compile(headers)
    assert "build it again" in run("cprim", "tune", "transform", status=1).stderr


def test_check_runs_each_architectures_rows(run):
    report = run("cprim", "tune", "--check", "batch_copy").stdout
    for rows in ("sm_90", "sm_80", "portable"):
        assert f"batch_copy, {rows} rows: right" in report


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["radix"], 2, "unknown algorithm 'radix': use topk, reduce"),
        (["--seconds", "0"], 2, "--seconds is '0'"),
        (["--seconds", "nan"], 2, "--seconds is 'nan'"),
        (["--seconds"], 2, "--seconds needs a value"),
        (["--fast"], 2, "unknown option '--fast'"),
        (["--check", "--seconds", "5"], 2, "takes neither"),
        (["--headers", "nowhere"], 1, "nowhere/topk.h: cannot rewrite"),
        (["scan"], 1, "the NVIDIA driver did not start"),
    ],
)
def test_refusals_name_their_cause_and_change_nothing(run, headers, words, status, cause):
    before = texts(headers)
    assert cause in run("cprim", "tune", *words, status=status, CPRIM_EMULATOR_INIT_ERROR="100").stderr
    assert texts(headers) == before
