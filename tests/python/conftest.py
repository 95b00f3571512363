import os

import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX would take most of the GPU
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")
pytest.register_assert_rewrite("oracle")
