"""Bad arguments, bad files and bad places to write: a message that names the cause, and no file touched."""

import io
import os
import resource
import signal
import stat
from pathlib import Path

import numpy as np
import pytest

TOPK = ["topk", "x.npy", "-k", 2]


def saved(array, save=np.save):
    stream = io.BytesIO()
    save(stream, array)
    return stream.getvalue()


def with_header(text):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode("latin-1") + bytes(12)


def with_fields(descr="'<f4'", order="False", shape="(3,)"):
    return with_header(f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}}}")


GOOD = saved(np.arange(6, dtype="f4").reshape(2, 3))


@pytest.fixture(autouse=True)
def files(cprim):
    Path("x.npy").write_bytes(GOOD)
    Path("old.npy").write_bytes(b"precious")


BAD_FILES = [
    (b"", "is empty"),
    (b"1,2,3\n4,5,6\n", "not a .npy file"),
    (saved(np.ones(3), np.savez), ".npz"),
    (GOOD[:6] + b"\x04" + GOOD[7:], "version 4.0"),
    (GOOD[:40], "truncated: its header has 30 of 118 bytes"),
    (GOOD[:-1], "truncated: its data has 23 of 24 bytes"),
    (GOOD + GOOD, "several arrays"),
    (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "claims 4294967295 bytes"),
    (saved(np.float32(1)), "no axis"),
    (saved(np.ones(1)), "-k is 2, but the last axis has only 1"),
    (saved(np.ones(3, bool)), "type '|b1' is not supported"),
    (saved(np.ones(3, "c8")), "type '<c8' is not supported"),
    (saved(np.array(["a", "b"])), "type '<U1' is not supported"),
    (saved(np.array([None, 1])), "type '|O' is not supported"),
    (saved(np.zeros(3, "f4,i4")), "structured"),
    (saved(np.zeros(3, "V2")), "--bfloat16"),
    (with_fields(descr="''"), "type '' is not supported"),
    (with_fields(descr="'\x1b[2J%n\x9b\n\0'"), "type '\\x1b[2J%n?\\x0a?' is not supported"),
    (with_fields(order="\x1b]0;title\x07"), 'expected True or False at "\\x1b]0;title\\x07'),
    (with_fields(shape="(-3,)"), "a size of 0 or more"),
    (with_fields(shape="(1.5,)"), "expected )"),
    (with_fields(shape=f"({2**50},)"), "truncated: its data has 12 of"),
    (with_fields(shape=f"({2**62}, 4)"), "too large"),
    (with_fields(shape=f"({2**40}, 0, {2**40})"), "too large"),
    (with_fields(shape=f"({10**30},)"), "too large"),
    (with_fields(shape=str((1,) * 65)), "more than 64 axes"),
    (with_fields(shape="(3,), 'shape': (3,)"), "repeated key 'shape'"),
    (with_fields(shape="(3,), 'more': 1"), "unknown key 'more'"),
    (with_fields(shape="(3,)} {"), "expected its end"),
    (with_header("{'descr': '<f4', 'shape': (3,)}"), "no 'fortran_order'"),
    (with_header("{'descr"), "closing quote"),
    (with_header(""), "it ends where { should be"),
]


@pytest.mark.parametrize(("content", "cause"), BAD_FILES, ids=[cause for _, cause in BAD_FILES])
def test_bad_files(refused, content, cause):
    Path("x.npy").write_bytes(content)
    message = refused(*TOPK, "--values", "old.npy", "--indices", "new.npy")
    assert "x.npy" in message
    assert cause in message
    assert cause in refused("topk", "-", "-k", 2, input=content)


def test_every_truncation(refused):
    for size in range(len(GOOD)):
        assert "standard input" in refused("topk", "-", "-k", 2, input=GOOD[:size])


def test_other_writers_headers(cprim):
    Path("x.npy").write_bytes(with_header('{"shape":(1L,3L),"fortran_order":True,"descr":"=i4"}'))
    assert cprim(*TOPK).stdout.split()[3:] == b"0 0 0 0 1 0".split()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "name a command"),
        ("sort", "unknown command 'sort'"),
        ("info all", "no arguments"),
        ("topk -k 1", "needs an input"),
        ("topk x.npy", "needs -k"),
        ("topk x.npy -k", "-k needs a value"),
        ("topk x.npy -k -1", "-k is '-1'"),
        ("topk x.npy -k 2x", "-k is '2x'"),
        ("topk x.npy -k 99999999999999999999", "-k is '9999"),
        ("topk x.npy -k 1 --device tpu", "--device is 'tpu'"),
        ("topk x.npy -k 1 --largest", "unknown option '--largest'"),
        ("topk x.npy -zk 1", "unknown option '-zk'"),
        ("topk x.npy y.npy -k 1", "the input is given twice"),
        ("topk x.npy -k 1 --values a --values b", "--values is given twice"),
        ("topk x.npy -k 1 --values=", "empty name"),
    ],
)
def test_bad_arguments(refused, words, cause):
    assert cause in refused(*words.split(), status=2)


def test_unreadable_inputs(refused):
    assert "no\\x0asuch.npy: cannot read: No such file" in refused("topk", "no\nsuch.npy", "-k", 1)
    assert "Is a directory" in refused("topk", ".", "-k", 1)
    assert "not V2" in refused(*TOPK, "--bfloat16")


def test_the_gpu_never_falls_back(refused):
    assert "the GPU is unusable: " in refused(*TOPK, "--device", "gpu", "--values", "old.npy")


@pytest.mark.parametrize(
    ("values", "indices", "cause"),
    [
        ("new.npy", "x.npy", "is the input"),
        ("new.npy", "soft_input", "is the input"),
        ("new.npy", "hard_input", "is the input"),
        ("new.npy", "./folder/../new.npy", "the same file"),
        ("old.npy", "soft_old", "the same file"),
        ("-", "/dev/stdout", "the same file"),
        ("old.npy", "folder", "Is a directory"),
        ("old.npy", "missing/i.npy", "No such file"),
        ("old.npy", "missing/", "No such file"),
        ("old.npy", "dangling", "link to a missing file"),
        ("old.npy", "n" * 300, "too long"),
        ("old.npy", "/dev/full", "No space left"),
        ("/dev/full", "new.npy", "No space left"),
    ],
)
def test_bad_outputs(refused, values, indices, cause):
    os.mkdir("folder")
    os.symlink("x.npy", "soft_input")
    os.link("x.npy", "hard_input")
    os.symlink("old.npy", "soft_old")
    os.symlink("new.npy", "dangling")
    assert cause in refused(*TOPK, "--values", values, "--indices", indices)


def test_redirected_input_is_kept(refused):
    with open("x.npy", "rb") as stream:
        assert "is the input" in refused("topk", "-", "-k", 1, "--values", "x.npy", stdin=stream)


def test_the_first_output_waits_for_the_second(refused):
    def room_for_values_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150))

    message = refused(*TOPK, "--values", "old.npy", "--indices", "new.npy", preexec_fn=room_for_values_only)
    assert "new.npy: cannot write: File too large" in message


def test_a_signal_leaves_nothing_behind(cprim):
    reader, writer = os.pipe()
    os.close(reader)
    cprim(*TOPK, "--values", "new.npy", "--indices", "-", stdout=writer, status=-signal.SIGPIPE)
    os.close(writer)
    assert sorted(os.listdir()) == ["old.npy", "x.npy"]


def test_a_full_standard_output(refused):
    with open("/dev/full", "wb") as full:
        assert "No space left" in refused(*TOPK, stdout=full)


def test_links_and_permissions_are_kept(cprim):
    os.chmod("old.npy", 0o604)
    os.symlink("old.npy", "link")
    cprim(*TOPK, "--values", "link", "--indices", "new.npy", umask=0o027)
    assert np.load("old.npy").tolist() == [[2, 1], [5, 4]]
    assert os.path.islink("link")
    assert [stat.S_IMODE(os.stat(name).st_mode) for name in ("old.npy", "new.npy")] == [0o604, 0o640]
    assert sorted(os.listdir()) == ["link", "new.npy", "old.npy", "x.npy"]
