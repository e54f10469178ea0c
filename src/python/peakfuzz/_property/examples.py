"""Internal: turns the user's example programs into functions, each as it is and in variations.

These vary what only PyTorch can work out the consequences of: dtypes, layouts, sizes of 1, and the arguments of one
operation. The binary then varies the structure.
"""

import contextlib
import copy
import json
import os
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from peakfuzz._property.forking import fork
from peakfuzz._suite import Json
from peakfuzz.compile._recording import Inexpressible, record
from peakfuzz.compile._simulation import become_rank

Example = tuple[Callable[..., Any], Sequence[Any]]

_VARIATIONS = 60


def write_examples(examples: Sequence[Example], folder: Path, seed: int) -> None:
    """The programs run in a fork, since they may write their arguments or draw numbers. Raises ValueError."""
    for number, example in enumerate(examples):
        is_pair = isinstance(example, (tuple, list)) and len(example) == 2
        if not is_pair or not callable(example[0]) or not isinstance(example[1], (tuple, list)):
            raise ValueError(f"examples[{number}] must be a pair of a function and a tuple of its arguments")
    (folder / "variations").mkdir(parents=True)
    problem = folder / ".problem"

    def write_all() -> None:
        become_rank(0)
        for number, (program, arguments) in enumerate(examples):
            try:
                plain = record(program, copy.deepcopy(arguments))
            except Exception as error:
                verb = (
                    "has what peakfuzz cannot vary:"
                    if isinstance(error, Inexpressible)
                    else f"raises {type(error).__name__}:"
                )
                problem.write_text(f"examples[{number}] {verb} {error}", encoding="utf-8")
                return
            (folder / f"examples[{number}]").write_text(json.dumps(plain))
            written = [plain]
            for count in range(_VARIATIONS):
                # Many a variation is no valid program.
                with contextlib.suppress(Exception):
                    varied = _varied(
                        program, copy.deepcopy(arguments), plain, random.Random(f"{seed} {number} {count}")
                    )
                    if varied not in written:
                        written.append(varied)
                        name = f"examples[{number}], variation {count}"
                        (folder / "variations" / name).write_text(json.dumps(varied))
        os._exit(0)

    if os.waitpid(fork(write_all), 0)[1] != 0:
        raise ValueError(
            problem.read_text(encoding="utf-8") if problem.exists() else "one of the examples ends its process"
        )


def _varied(program: Callable[..., Any], arguments: Sequence[Any], plain: Json, chance: random.Random) -> Json:
    arguments = list(arguments)
    places = [i for i, value in enumerate(arguments) if isinstance(value, torch.Tensor)]
    floats = [i for i in places if arguments[i].is_floating_point()]
    if chance.random() < 0.3:
        dtype = chance.choice([torch.float64, torch.bfloat16, torch.float16, torch.float32, torch.int64])
        for place in floats if chance.random() < 0.6 else [chance.choice(floats)]:
            arguments[place] = arguments[place].detach().to(dtype)
    if chance.random() < 0.3:
        place = chance.choice(places)
        tensor = arguments[place].detach()
        if chance.random() < 0.5:
            arguments[place] = tensor.transpose(0, -1).contiguous().transpose(0, -1)
        else:
            arguments[place] = tensor.narrow(chance.randrange(tensor.dim()), 0, 1).contiguous()
    left = [chance.randrange(len(plain["nodes"]) * 4 // 3 + 1)]

    def alter(operation: Any, named: Json) -> None:
        left[0] -= 1
        if left[0] == -1:
            _alter_arguments(operation, named, chance)

    def on_fractions(*given: Any) -> Any:
        """Made-up data are whole numbers, on which a lost rounding would not show."""
        return program(*(x * 0.37 if isinstance(x, torch.Tensor) and x.is_floating_point() else x for x in given))

    function = record(on_fractions if chance.random() < 0.25 else program, arguments, alter)
    function |= {"settings": {"dynamic": True}} if chance.random() < 0.1 else {}
    only_reads = not any(node["op"].endswith("_") or "writes" in node for node in function["nodes"])
    if only_reads and chance.random() < 0.15:
        for spec in function["inputs"]:
            spec |= {"requires_grad": True} if "float" in spec["dtype"] and "shares" not in spec else {}
    return function


def _alter_arguments(operation: Any, named: Json, chance: random.Random) -> None:
    tensors = [name for name, value in named.items() if isinstance(value, torch.Tensor)]
    # Another library's kernel may trust a count that it is given.
    kinds = (bool, float, int) if operation.namespace == "aten" else (bool, float)
    numbers = [name for name, value in named.items() if type(value) in kinds or (name == "dim" and value)]
    if len(tensors) > 1 and not operation._schema.is_mutable and (not numbers or chance.random() < 0.3):
        first, second = chance.sample(tensors, 2)
        named[first], named[second] = named[second], named[first]
        return
    value = named[name := chance.choice(numbers)]
    if isinstance(value, bool):
        named[name] = not value
    elif "dim" in name:
        dim = chance.choice([dim for dim in (0, 1, -1) if value not in (dim, [dim])])
        named[name] = [dim] if isinstance(value, list) else dim
    else:
        named[name] = chance.choice([0, 1, 2, -1, 1.0, 0.5, 2 * value])
