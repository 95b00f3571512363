"""The kernel cache on disk. The client's `select` needs one kernel."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

COMPILED, FROM_DISK = (1, 0, []), (0, 1, [])
LIMIT_BYTES = 256 << 20
NO_CACHE = {"CPRIM_CACHE_DIR": None, "XDG_CACHE_HOME": None, "HOME": None}


def test_many_processes_start_at_once(client, cold, cache):
    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(lambda _: client(cold, "select"), range(6)))
    assert COMPILED in outcomes
    assert all(outcome in (COMPILED, FROM_DISK) for outcome in outcomes)
    (entry,) = cache.iterdir()
    assert client(cold, "select") == FROM_DISK
    assert [stat.S_IMODE(path.stat().st_mode) for path in (entry, cache)] == [0o600, 0o700]


def test_a_filled_cache_means_no_compilation_even_if_read_only(client, warm, cache):
    for entry in cache.iterdir():
        entry.chmod(0o444)
    cache.chmod(0o555)
    assert client(warm, "threads", obey_permissions=True) == (0, len(list(cache.iterdir())), [])


def flip_a_bit(entry):
    content = bytearray(entry.read_bytes())
    content[len(content) // 2] ^= 1
    entry.write_bytes(content)


def give_away(entry):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(entry, 12345, 12345)


def make_a_pipe(entry):
    entry.unlink()
    os.mkfifo(entry)


DAMAGE = {
    "truncated": lambda entry: os.truncate(entry, entry.stat().st_size // 2),
    "emptied": lambda entry: os.truncate(entry, 0),
    "corrupted": flip_a_bit,
    "writable by others": lambda entry: entry.chmod(0o666),
    "another user's": give_away,
    "not a file": make_a_pipe,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_rebuilt(client, warm, cache, damage):
    for entry in list(cache.iterdir()):
        DAMAGE[damage](entry)
    assert client(warm, "select") == COMPILED
    assert client(warm, "select") == FROM_DISK


def test_an_entry_under_another_name_is_not_used(client, warm, cache):
    entries = list(cache.iterdir())
    contents = [entry.read_bytes() for entry in entries]
    for entry, content in zip(entries, contents[1:] + contents[:1], strict=True):
        entry.write_bytes(content)
    assert client(warm, "select") == COMPILED


def test_a_read_only_directory_costs_only_time(client, cold, cache):
    cache.mkdir(0o555, parents=True)
    assert client(cold, "select", obey_permissions=True) == COMPILED
    assert not list(cache.iterdir())


def test_a_file_in_the_directorys_place_is_kept(client, cold, cache):
    cache.parent.write_text("precious")
    assert client(cold, "select") == COMPILED
    assert cache.parent.read_text() == "precious"


def test_no_home(client, gpu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert client(gpu | NO_CACHE, "select") == COMPILED
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("variable", "place"), [("XDG_CACHE_HOME", "cprim"), ("HOME", ".cache/cprim")])
def test_default_places(client, warm, cache, tmp_path, variable, place):
    (tmp_path / place).parent.mkdir(exist_ok=True)
    cache.rename(tmp_path / place)
    others = NO_CACHE | {"CPRIM_CACHE_DIR": "", "HOME": tmp_path / "elsewhere"}
    assert client(warm | others | {variable: tmp_path}, "select") == FROM_DISK


def test_the_least_recently_used_entries_make_room(client, cold, cache):
    cache.mkdir(parents=True)
    oldest_first = ["notes.txt", "a.cprim-kernel.XXXXXX", "b.cprim-kernel", "c.cprim-kernel", "d.cprim-kernel"]
    for age, name in enumerate(oldest_first):
        (cache / name).touch()
        os.truncate(cache / name, LIMIT_BYTES // 3)
        os.utime(cache / name, (age, age))
    assert client(cold, "select") == COMPILED
    assert [name for name in oldest_first if (cache / name).exists()] == ["notes.txt", *oldest_first[3:]]
    assert sum(entry.stat().st_size for entry in cache.glob("*.cprim-kernel*")) <= LIMIT_BYTES
    assert client(cold, "select") == FROM_DISK


def test_use_makes_an_entry_recent(client, warm, cache):
    for entry in cache.iterdir():
        os.utime(entry, (0, 0))
    client(warm, "select")
    assert sum(entry.stat().st_mtime > 0 for entry in cache.iterdir()) == 1
