"""Internal: some operations of a graph, as a program of their own. What the others gave them becomes an input."""

import dataclasses
import functools
import math
import re
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from peakfuzz._diagnose import _running
from peakfuzz._diagnose._comparing import Comparison, Modes, computed_among, copies
from peakfuzz._diagnose._graph import Graph
from peakfuzz._suite import Json

_LITERALS = (int, float, str, type(None), slice, torch.dtype, torch.device, torch.Size)
_MOST_SPELLED = 16  # A small tensor of integers holds sizes or indices, which made-up ones could not stand for.
_PYTORCHS = ("aten", "prims", "higher_order", "_c10d_functional", "c10d_functional", "_c10d_functional_autograd")


class Values(torch.fx.Interpreter):  # type: ignore[misc]
    """What each node gives in eager mode, and which nodes draw random numbers."""

    def __init__(self, graph: Graph, arguments: Sequence[Any], modes: Modes) -> None:
        super().__init__(graph.module, garbage_collect_values=False)
        self.of: dict[Any, Any] = {}
        self.draws: set[Any] = set()
        _running.observe(
            self._run_alone, copies(arguments), **dataclasses.asdict(modes), computed=computed_among(arguments)
        )
        self.of |= dict(zip(graph.module.graph.find_nodes(op="placeholder"), arguments, strict=True))

    def _run_alone(self, *inputs: Any) -> None:
        self.run(*inputs)

    def run_node(self, node: Any) -> Any:
        state = torch.get_rng_state()
        self.of[node] = super().run_node(node)
        self.draws |= set() if torch.equal(state, torch.get_rng_state()) else {node}
        return self.of[node]


@dataclasses.dataclass(frozen=True)
class Excerpt:
    values: Values
    nodes: tuple[Any, ...]
    modes: Modes
    unreturned: frozenset[Any] = frozenset()
    bypassed: frozenset[Any] = frozenset()  # Their readers read their one operand instead.
    dynamic: bool = False
    has_stand_ins: bool = False  # For the model's custom operations.
    has_made_up_data: bool = False

    @property
    def results(self) -> list[Any]:
        """Those that the rest of the graph would use."""
        kept = {*self.nodes, *self.bypassed}
        used = (node for node in self.nodes if not kept.issuperset(node.users) and node not in self.unreturned)
        return [node for node in used if any(isinstance(x, torch.Tensor) for x in tree_leaves(self.values.of[node]))]

    @property
    def custom_operations(self) -> list[Any]:
        return [node for node in self.nodes if getattr(_overload(node), "namespace", "aten") not in _PYTORCHS]

    @property
    def program(self) -> str:
        return self._written[0]

    @property
    def arguments(self) -> list[Any]:
        return self._written[1]

    @property
    def source(self) -> str:
        """It defines `program`, and `inputs` if the data are made up. Its other names are those of `_running`."""
        return self.program + (f"\n\n{_inputs_source(self.arguments)}" if self.has_made_up_data else "")

    def load(self) -> tuple[Any, Comparison]:
        names = {name: value for name, value in vars(_running).items() if not name.startswith("__")}
        exec(compile(self.source, "<excerpt>", "exec"), names)
        inputs = names["inputs"] if self.has_made_up_data else functools.partial(copies, self.arguments)
        return names["program"], Comparison(names["program"], inputs, self.modes, computed_among(self.arguments))

    def _source_of(self, node: Any) -> Any:
        return self._source_of(node.all_input_nodes[0]) if node in self.bypassed else node

    @functools.cached_property
    def _written(self) -> tuple[str, list[Any]]:
        """Raises TypeError if a value can be neither an input nor a literal."""
        graph, new, arguments = torch.fx.Graph(), dict[Any, Any](), list[Any]()

        def as_input(value: Any, is_cut: bool) -> Any:
            if isinstance(value, float) and is_cut:
                return float(f"{value:.1g}")  # It may be a weight.
            if isinstance(value, _LITERALS):
                return value
            if not isinstance(value, torch.Tensor):
                raise TypeError(f"a program cannot be given {type(value).__name__}")
            with torch.enable_grad():
                value = value.clone() if is_cut else value
            arguments.append(value if self.modes.grad else value.detach())
            return graph.placeholder(f"x{len(arguments) - 1}")

        kept, root = set(self.nodes), self.values.module
        reads = {user: list(map(self._source_of, user.all_input_nodes)) for user in self.nodes}
        for node in dict.fromkeys(read for user in self.nodes for read in reads[user] if read not in kept):
            value, is_cut = self.values.of[node], node.op.startswith("call_")
            if not isinstance(value, torch.fx.GraphModule):
                leaves = functools.partial(as_input, is_cut=is_cut)
                new[node] = tree_map(leaves, value, is_leaf=lambda x: isinstance(x, torch.Size))
        heading = []
        for number, node in enumerate(self.nodes):
            new |= {read: graph.get_attr(read.target) for read in reads[node] if read not in new}
            args, kwargs = torch.fx.map_arg(torch.fx.map_arg((node.args, node.kwargs), self._source_of), new.get)
            new[node] = graph.create_node(node.op, node.target, args, kwargs, f"t{number}")
            if self.has_stand_ins and node in self.custom_operations:
                heading.append(_stand_in_source(node, number, self.values.of[node]))
                new[node].op, new[node].target = "call_module", f"custom{number}"
        graph.output(tuple(new[node] for node in self.results))
        return "\n\n".join([*heading, _function_source(graph, root, "program")]), arguments


def _overload(node: Any) -> Any:
    return (
        getattr(node.target, "default", None) if isinstance(node.target, torch._ops.OpOverloadPacket) else node.target
    )


def _function_source(graph: Any, root: Any, name: str) -> str:
    """With the imports and the blocks, such as the branches of a `cond`, that it needs."""
    code = graph.python_code("self")
    text = code.src[code.src.index("def forward(") :].rstrip()
    text = re.sub(r"def forward\(self,? ?", f"def {name}(", re.sub(r";  .* = None$", "", text, flags=re.MULTILINE))
    text = re.sub(r"^def \w+\(.*", lambda line: re.sub(r" : [\w.]+", "", line[0]), text)
    parts = []
    for word, value in code.globals.items():
        if word != "torch" and re.search(rf"(?<![\w.]){re.escape(word)}\b(?! =)", text):
            home, own = ("math", word) if isinstance(value, float) else (value.__module__, value.__name__)
            parts.append(f"from {home} import {own}" + (f" as {word}" if own != word else ""))
    for node in graph.find_nodes(op="get_attr"):
        block, inner = getattr(root, node.target), f"{name}_{node.target}"
        parts.append(_function_source(block.graph, block, inner))
        text = re.sub(rf"\bself\.{re.escape(node.target)}\b", inner, text)
    text = text.replace("torch.ops.higher_order.while_loop(", "while_loop(")
    # Outside a compile, that operation takes a graph and no function.
    text = text.replace("torch.ops.higher_order.tag_activation_checkpoint(", "torch.utils.checkpoint.checkpoint(")
    return "\n\n".join([*parts, text.replace(" = self.custom", " = custom")])


def _stand_in_source(node: Any, number: int, result: Any) -> str:
    schema = _overload(node)._schema
    written = [part.name for part in schema.arguments if part.alias_info and part.alias_info.is_write]
    made = tree_map_only(
        torch.Tensor,
        lambda x: _Verbatim(f"torch.empty_strided({list(x.shape)}, {x.stride()}, dtype={x.dtype})"),
        result,
    )
    name, signature = f"{_overload(node)._opname}_{number}", str(schema)[str(schema).index("(") :]
    return f"custom{number} = stand_in({name!r}, {signature!r}, {written}, lambda: {made})"


@dataclasses.dataclass(repr=False)
class _Verbatim:
    text: str

    def __repr__(self) -> str:
        return self.text


def _inputs_source(arguments: Sequence[Any]) -> str:
    lines, owners = ["def inputs():"], dict[tuple[int, Any], int]()
    storages = [x.untyped_storage()._cdata for x in arguments]
    for i, x in enumerate(arguments):
        if hasattr(x, "__tensor_flatten__"):
            raise TypeError(f"there is no made-up {type(x).__name__}")
        is_plain = x.is_contiguous() and storages.count(storages[i]) == 1
        owner = owners.setdefault((storages[i], x.dtype), i)
        if is_plain:
            data = _data_source(x, list(x.shape), i)
        else:
            if owner == i:
                lines.append(f"    s{i} = {_data_source(x, [x.untyped_storage().nbytes() // x.element_size()], i)}")
            data = f"s{owner}.as_strided({list(x.shape)}, {x.stride()}, {x.storage_offset()})"
        lines.append(f"    x{i} = {data}{'.requires_grad_()' if x.requires_grad else ''}")
    return "\n".join([*lines, f"    return [{', '.join(f'x{i}' for i in range(len(arguments)))}]"])


def _data_source(like: Any, shape: list[int], seed: int) -> str:
    """Of floats, only the signs and the order of magnitude are kept."""
    if like.is_floating_point() or like.is_complex():
        values = _running.plain_tensors(like)[""].double().nan_to_num(0, 0, 0)
        largest = float(values.abs().max()) if like.numel() else 0
        high = 10.0 ** round(math.log10(largest)) if largest else 1.0
        return f"made_up({shape}, {like.dtype}, {high / 10 if (values > 0).all() else -high}, {high}, {seed})"
    if like.numel() <= _MOST_SPELLED and shape == list(like.shape):
        return f"torch.tensor({like.flatten().tolist()}, dtype={like.dtype}).view({shape})"
    return f"made_up({shape}, {like.dtype}, {int(like.min())}, {int(like.max())}, {seed})"


def keywords_of(excerpt: Excerpt) -> Json:
    """Those of `observe` that are not at their default."""
    computed = computed_among(excerpt.arguments) if excerpt.modes.grad else []
    return {
        name: value for name, value in (dataclasses.asdict(excerpt.modes) | {"computed": computed}).items() if value
    }
