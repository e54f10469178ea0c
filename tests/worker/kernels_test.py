"""A cheap kernel that goes astray is a fault, and harms neither the worker nor a later kernel."""

import pytest
import torch
from torch._inductor.async_compile import AsyncCompile

import support  # noqa: F401 (It puts the package on the path.)
from peakfuzz.compile._kernels import CannotBuild, CheapKernels, KernelFault, find_compiler


def test_a_kernel_that_crashes_or_writes_astray(tmp_path):
    kernels = CheapKernels(find_compiler(), str(tmp_path))

    def run(body):
        tensor = torch.zeros(4)
        with kernels.installed():
            AsyncCompile().cpp_pybinding(["float*"], f'extern "C" void kernel(float* out) {{ {body} }}')(tensor[1:])
        return tensor.tolist()

    for body, words in (("out[3] = 1;", "outside"), ("out[-2] = 1;", "outside"), ("out[1L << 40] = 1;", "crashes")):
        with pytest.raises(KernelFault, match=words):
            run(body)
        assert run("out[2] = 7;") == [0, 0, 0, 7]
    with pytest.raises(CannotBuild):
        run("out[0] = std::erfinv(1);")
