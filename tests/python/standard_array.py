"""The least of the array API standard, with DLPack capsules from before version 1."""

import numpy as np


class StandardArray:
    device = "cpu"

    def __init__(self, array):
        self.array = array

    def __getattr__(self, name):
        if not name.startswith(("float", "int", "uint")):
            raise AttributeError(name)
        return getattr(np, name)

    @property
    def shape(self):
        return self.array.shape

    def __getitem__(self, index):
        return type(self)(self.array[index])

    def __setitem__(self, index, other):
        self.array[index] = other.array

    def __int__(self):
        return int(self.array)

    def __dlpack__(self, max_version=None):
        return self.array.__dlpack__()

    def __array_namespace__(self):
        return self

    def empty(self, shape, dtype, device):
        return type(self)(np.empty(shape, dtype))

    def permute_dims(self, array, axes):
        return type(self)(array.array.transpose(axes))

    def asarray(self, numbers, device):
        return type(self)(np.asarray(numbers))
