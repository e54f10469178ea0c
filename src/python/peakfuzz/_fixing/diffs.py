"""Internal: reads a `--patch`, which is Python, a diff or a checkout, and says which functions a diff changes."""

import ast
import difflib
import importlib.util
import inspect
import re
import tokenize
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from peakfuzz._fixing import overlay
from peakfuzz._hooks import nested_code

# It begins the Python that stands for a diff.
MARK = "# This lays a diff over PyTorch.\n"
_HUNK = re.compile(r"(?m)^--- .*\n\+\+\+ .*\n@@ ")

Changes = dict[str, tuple[str, str]]


def read_patch(file: str) -> tuple[str, Changes | None]:
    """Its source as Python. A diff or a checkout is also laid over PyTorch, and gives the modules that it changes."""
    if Path(file).is_dir():
        text = _diff_of_checkout(Path(file))
    else:
        with tokenize.open(file) as opened:
            text = opened.read()
        if not file.endswith((".diff", ".patch")) and (not _HUNK.search(text) or _is_python(text)):
            return text, None
        if not _HUNK.search(text):
            raise ValueError("it is no unified diff, such as `git diff` writes")
    return f"{MARK}{inspect.getsource(overlay)}\n\ninstall({text!a})\n", overlay.install(text)


def changed_functions(changes: Changes) -> Iterator[tuple[str, CodeType]]:
    for module, (old, new) in changes.items():
        before, after = ({name: ast.dump(node) for name, node in _functions(ast.parse(text))} for text in (old, new))
        # A later diff may have moved its lines. The module is not imported, since the cases may never need it.
        loader = overlay.current()
        codes = {(code.co_name, code.co_firstlineno): code for code in nested_code(loader.get_code(module))}
        for name, node in _functions(ast.parse(loader.get_source(module))):
            key = node.name, min(part.lineno for part in (node, *node.decorator_list))
            if before.get(name) != after.get(name) and key in codes:
                yield f"{module}.{name}", codes[key]


def changed_defaults(changes: Changes) -> Iterator[tuple[str, str]]:
    """Each module of settings, with a key whose assignment differs."""
    for module, (old, new) in changes.items():
        if module.rpartition(".")[2].startswith("config"):
            yield from ((module, key) for key, _ in set(_defaults(ast.parse(new))) - set(_defaults(ast.parse(old))))


def _defaults(holder: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    for node in holder.body:
        if isinstance(node, ast.ClassDef):
            yield from _defaults(node, f"{prefix}{node.name}.")
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            yield prefix + ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target), ast.dump(node)


def _functions(holder: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    seen: dict[str, int] = {}
    for node in holder.body:
        if isinstance(node, ast.FunctionDef):
            seen[node.name] = count = seen.get(node.name, 0) + 1
            yield prefix + node.name + (f"[{count}]" if count > 1 else ""), node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.")
        elif isinstance(node, (ast.If, ast.Try, ast.With)):
            yield from _functions(node, prefix)


def _is_python(text: str) -> bool:
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True


def _diff_of_checkout(checkout: Path) -> str:
    spec: Any = importlib.util.find_spec("torch")
    if spec is None:
        raise ValueError("this interpreter has no torch to lay it over")
    installed, lines = Path(spec.origin).parent.parent, list[str]()
    for path in sorted([*checkout.glob("torch/**/*.py"), *checkout.glob("torch/_inductor/**/*.jinja")]):
        inner = path.relative_to(checkout)
        if inner != Path("torch/version.py"):
            old, new = (
                file.read_text(encoding="utf-8").split("\n")[:-1] if file.exists() else []
                for file in (installed / inner, path)
            )
            lines += difflib.unified_diff(old, new, f"a/{inner}", f"b/{inner}", lineterm="")
    return "".join(line + "\n" for line in lines)
