import os
import shutil
import subprocess
from typing import NamedTuple

import pytest

# Root would write to a read-only directory without this.
OBEY_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
HUNG_SECONDS = 300


class Outcome(NamedTuple):
    compiled: int
    from_disk: int
    errors: list[str]


@pytest.fixture(scope="session")
def client(build):
    """Runs a scenario of client.c in a changed environment. None unsets a variable."""

    def run(environment, *words, obey_permissions=False):
        command = [*OBEY_PERMISSIONS * obey_permissions, build / "deployment_client", *words]
        variables = {name: str(value) for name, value in (os.environ | environment).items() if value is not None}
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=HUNG_SECONDS)
        assert (done.returncode, done.stderr) == (0, "")
        *errors, counts = done.stdout.splitlines()
        return Outcome(*map(int, counts.split()), errors)

    return run


@pytest.fixture
def cache(tmp_path):
    """Where the cache goes. Its name would trip a careless glob."""
    return tmp_path / "a [b]*" / "cache"


@pytest.fixture
def cold(gpu, cache):
    """An environment with a GPU and no cache yet."""
    return gpu | {"CPRIM_CACHE_DIR": cache}


@pytest.fixture(scope="session")
def prepared(client, tmp_path_factory):
    """Gives a cache that holds all of the client's kernels for a GPU, filled once."""
    folders = {}

    def folder_for(gpu):
        key = bool(gpu)
        if key not in folders:
            folders[key] = tmp_path_factory.mktemp("prepared")
            client(gpu | {"CPRIM_CACHE_DIR": folders[key]}, "prepare")
        return folders[key]

    return folder_for


@pytest.fixture
def warm(gpu, cold, cache, prepared):
    """An environment with a GPU and a copy of the filled cache."""
    shutil.copytree(prepared(gpu), cache)
    return cold
