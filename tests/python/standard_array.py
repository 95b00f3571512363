"""The least of the array API standard, with DLPack capsules from before version 1."""

import numpy as np


class StandardArray:
    device = "cpu"
    float32, int64, uint8 = np.float32, np.int64, np.uint8

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, max_version=None):
        return self.array.__dlpack__()

    def __array_namespace__(self):
        return self

    def empty(self, shape, dtype, device):
        return type(self)(np.empty(shape, dtype))

    def asarray(self, numbers, device):
        return type(self)(np.asarray(numbers))
