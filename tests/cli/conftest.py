import os
import subprocess

import pytest


@pytest.fixture
def cprim(build, tmp_path, monkeypatch):
    """Runs the command in an empty folder, where it sees no real GPU unless given an environment."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0, environment=None, **options):
        environment = {"CUDA_VISIBLE_DEVICES": ""} if environment is None else environment
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [build / "cprim", *map(str, words)], env=os.environ | environment, stderr=subprocess.PIPE, **options
        )
        assert done.returncode == status, done.stderr
        assert bool(done.stderr) == (status > 0)
        return done

    return run


@pytest.fixture
def refused(cprim, tmp_path):
    """Runs a command that must fail with one harmless line and leave every file as it was. Returns the line."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(*words, status=1, **options):
        before = files()
        done = cprim(*words, status=status, **options)
        assert files() == before
        assert not done.stdout
        message = done.stderr.decode().removesuffix("\n")
        assert message.startswith("cprim: ")
        assert message.isprintable()
        return message

    return run
