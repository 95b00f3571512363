"""Finds the peers' adapters in bench/peers, and builds them where they are missing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

DEFAULT_FOLDER = Path(__file__).parents[1] / "build/peers"


def find_adapter(folder: Path, name: str) -> Path | None:
    """The library made from bench/peers/NAME.cu. None if it is missing and there is no nvcc to build it."""
    library = folder / f"lib{name}.so"
    if not library.exists() and shutil.which("nvcc"):
        print(f"Building {library}", flush=True)
        subprocess.run(
            [Path(__file__).parent / "peers/build", folder, name], env=os.environ | {"PYTHON": sys.executable}
        )
    return library.resolve() if library.exists() else None
