"""Internal: the frame of every confirm.py. It exits 1 while the fault shows, 0 if not, and 3 if it could not run."""

from __future__ import annotations

from peakfuzz._quoting import text_block

_IMPORTS = "import json\nimport sys\nimport traceback\n"

_RUN_PATCHES = """\
def run_patches():
    import types

    import torch._inductor.compile_fx  # noqa: F401

    for number, source in enumerate(PATCHES):
        module = sys.modules[f"patch_{number}"] = types.ModuleType(f"patch_{number}")
        module.__file__ = __file__
        exec(compile(source, f"<patch {number}>", "exec"), vars(module))
"""

_MAIN = """\
if __name__ == "__main__":
    try:
{steps}
    except Exception:
        traceback.print_exc()
        sys.exit(3)
    print(json.dumps({{"shows": shows, "why": why, "facts": dict(*facts)}}) if "--json" in sys.argv else why)
    sys.exit(1 if shows else 0)
"""


def standalone(title: str, body: str, patches: list[str]) -> str:
    # The title may hold a user's words, which must not end the docstring.
    plain = "".join(c if c.isprintable() and c not in '"\\' else " " for c in title)
    usage = "It needs only torch, and exits 1 while the fault shows, 0 if it does not, and 3 if it could not run."
    parts = [f'"""{plain}\n\n{usage}\n"""\n\n{_IMPORTS}{body.strip()}\n']
    steps = ["shows, why, *facts = check()"]
    if patches:
        parts += ["PATCHES = [" + ", ".join(map(text_block, patches)) + "]\n", _RUN_PATCHES]
        steps.insert(0, "run_patches()")
    parts.append(_MAIN.format(steps="\n".join(" " * 8 + step for step in steps)))
    return "\n\n".join(parts)
