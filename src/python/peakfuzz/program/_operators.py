"""Internal: the custom operations that stand for a program's kernels. Scripts quote these functions."""

import functools
from typing import Any

import torch
from torch._inductor import ir, lowering, virtualized
from torch._subclasses import FakeTensor
from torch.utils import _python_dispatch

LIBRARY = torch.library.Library("peakfuzz", "FRAGMENT")
# A size of -1 depends on the data.
RESULTS = "SymInt[] sizes, str[] dtypes, str device"
ARGUMENTS = {"view": "Tensor(a) base", "write": "Tensor(a!)[] writes, Tensor[] reads"}


def fake_tensor(size: Any, dtype: str, device: str) -> Any:
    if isinstance(size, int) and size < 0:
        size = torch.library.get_ctx().new_dynamic_size()
    mode = torch._guards.active_fake_mode() or virtualized.V.fake_mode
    # Labelling a meta tensor needs no driver, as making a CUDA tensor would.
    with _python_dispatch._disable_current_modes():
        meta = torch.empty_strided([size], [1], dtype=getattr(torch, dtype), device="meta")
    return FakeTensor(mode, meta, torch.device(device if device == "cpu" else f"{device}:0"))


def fake_results(*arguments: Any) -> Any:
    sizes, dtypes, device = arguments[-3:]
    results = [fake_tensor(size, dtype, device) for size, dtype in zip(sizes, dtypes, strict=True)]
    return None if not results else results[0] if len(results) == 1 else tuple(results)


def lower_compute(reads: Any, sizes: Any, dtypes: Any, device: str) -> Any:
    """As a matrix product does, it writes into a buffer that the wrapper allocates."""
    node = virtualized.V.graph.current_node
    layout = ir.FallbackKernel.tensor_to_layout(node.meta["val"])
    inputs = [ir.ExternKernel.realize_input(read) for read in reads]
    kernel = ir.ExternKernelOut(layout, inputs, tuple(sizes), python_kernel_name="compute", op_overload=node.target)
    return ir.TensorBox.create(kernel)


def lower_index_put(writes: Any, reads: Any, *_results: Any) -> Any:
    """Makes the kernel that `x[mask] = values` gets."""
    ir.IndexPutFallback(torch.ops.aten.index_put_.default, writes[0], reads[1:] or reads, reads[0], False)


def lower_copy(reads: Any, *_results: Any) -> Any:
    layout = ir.FallbackKernel.tensor_to_layout(virtualized.V.graph.current_node.meta["val"])
    virtualized.V.graph.add_device_info(layout.device)
    return ir.TensorBox.create(ir.DeviceCopy(layout, [ir.ExternKernel.realize_input(reads[0])], (False,)))


def lower_constant(*_results: Any) -> Any:
    """Inductor's own lowering would read the constant's data, which a fake tensor lacks."""
    graph = virtualized.V.graph
    name, value = graph.current_node.name, graph.current_node.meta["val"]
    graph.constants[name], graph.constant_reprs[name] = value, name
    return ir.TensorBox.create(ir.ConstantBuffer(name=name, layout=ir.FallbackKernel.tensor_to_layout(value)))


LOWERINGS = {"compute": lower_compute, "index_put": lower_index_put, "copy": lower_copy, "constant": lower_constant}


@functools.cache
def custom_operation(kind: str, results: int, unsafe: bool, family: int) -> Any:
    """Operations of different families have different names, which a partition rule can tell apart."""
    name = f"{kind}_{results}{'_unsafe' * unsafe}_{family}"
    arguments = ARGUMENTS.get("write" if kind == "index_put" else kind, "Tensor[] reads")
    returns = "Tensor(a)" if kind == "view" else f"({', '.join(['Tensor'] * results)})"
    tags = [torch.Tag.cudagraph_unsafe] if unsafe else []
    LIBRARY.define(f"{name}({arguments}, {RESULTS}) -> {returns}", tags=[torch.Tag.flexible_layout, *tags])
    fake = (lambda base, *_: base.detach()) if kind == "view" else fake_results
    torch.library.register_fake(f"peakfuzz::{name}", fake, lib=LIBRARY)
    operation = getattr(torch.ops.peakfuzz, name).default
    if kind in LOWERINGS:
        lowering.register_lowering(operation, type_promotion_kind=None)(LOWERINGS[kind])
    else:
        lowering.make_fallback(operation, warn=False)
    return operation
