"""Times the LU kernels with plain, const and const restrict pointers in their parameter structs.

cprim's own kernels ask for read-only loads explicitly. So this builds three more copies of the extension, in which
they do not, and only the declarations differ.
"""

import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import cprim._lu
from adapters import find_adapter
from lu import Batch, parse_arguments
from lu_per_thread import POINTERS, PerThread
from lu_systems import print_heading, print_row, read_mechanisms
from timing import EventClock

ROOT = Path(__file__).parents[1]
MEMBER = re.compile(
    r"^    const (?:u32|void|struct lu_link) \*\w+(?:, \*\w+)*;|^    void \*factors, \*x;", re.MULTILINE
)
DECLARATIONS = (
    lambda member: member[0].replace("const ", ""),
    lambda member: member[0],
    lambda member: member[0].replace("*", "*__restrict__ "),
)
PLAIN_LOADS = """#include "simt/team.h"
#undef READ_ONLY
#define READ_ONLY(address) (*(address))
#define read_only_vector READ_ONLY
#define stream_double_or read_or
#define pinned(pointer) (pointer)
"""


def extension_path(folder: Path, pointers: str) -> Path:
    return folder / f"lu_{pointers.replace(' ', '_')}.abi3.so"


def build_extensions(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        tree = Path(shutil.copytree(ROOT, Path(name) / "cprim", ignore=shutil.ignore_patterns(".*", "build")))
        kernels = tree / "src/lu/kernels"
        lanes = kernels / "lanes.h"
        lanes.write_text(lanes.read_text().replace('#include "simt/team.h"\n', PLAIN_LOADS))
        structs = {path: path.read_text() for path in (kernels / "problem.h", kernels / "params.h")}
        options = "-DCPRIM_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}", "-DCMAKE_C_FLAGS=-w"
        subprocess.run(["cmake", "-S", tree, "-B", tree / "build", *options], check=True)
        for pointers, declare in zip(POINTERS, DECLARATIONS, strict=True):
            for path, text in structs.items():
                path.write_text(MEMBER.sub(declare, text))
            subprocess.run(["cmake", "--build", tree / "build", "--target", "_native"], check=True)
            shutil.copy(tree / "build/_native.abi3.so", extension_path(folder, pointers))


def main() -> None:
    arguments = parse_arguments(__doc__, [1000, 100000])
    clock, library = EventClock(), find_adapter(arguments.peers, "lu_per_thread")
    if not extension_path(arguments.peers, POINTERS[-1]).exists():
        build_extensions(arguments.peers)
    paths = [extension_path(arguments.peers, pointers) for pointers in POINTERS] + [cprim._lu._native.__file__]
    rows = {}
    for at, path in enumerate(paths):
        cprim._lu._native = importlib.util.module_from_spec(importlib.util.spec_from_file_location("_native", path))
        for mechanism in read_mechanisms(arguments.patterns):
            peer = PerThread(library, mechanism) if at < len(POINTERS) else None
            for systems in arguments.systems:
                batch = Batch(clock, mechanism, systems, 32)
                per_thread = batch.time_per_thread(peer, POINTERS[at]) if peer else ("", "")
                for kernel, times in (("per thread", per_thread), ("cprim", batch.time_cprim())):
                    for call, time in zip(("factor", "solve"), times, strict=True):
                        rows.setdefault((mechanism.name, systems, f"{kernel}, {call}"), []).append(time)
    print_heading("pattern", "systems", "kernel", *POINTERS, "explicit read-only loads")
    for case, times in rows.items():
        print_row(*case, *times)


if __name__ == "__main__":
    main()
