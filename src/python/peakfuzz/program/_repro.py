"""Internal: writes `repro.py`, which takes a program through Inductor's scheduler and tests the code that comes out."""

from __future__ import annotations

import functools
import re
import textwrap

import torch

from peakfuzz._quoting import Library, literal, text_block
from peakfuzz._suite import Json
from peakfuzz.program import _compiling, _operators, _running, _tracing, _watching

_SAME_VALUES = "self.assertEqual(run_compiled(PROGRAM, seen)[0], run_source(PROGRAM), seen['code'])"
_WITHOUT_REUSE = """\
plain = PROGRAM | {"settings": PROGRAM.get("settings", {}) | {"allow_buffer_reuse": False}}
held = run_compiled(plain, compile_program(plain))[1]
"""
_CLAIM = """\
claim = seen["reuses"].get(seen["names"].buffers[EVIDENCE["tensor"]])
if claim is not None:
    self.assertEqual(claim["{}"], EVIDENCE["expected"])"""

_BODIES = {
    "wrong-value": _SAME_VALUES,
    "unbound-name": _SAME_VALUES,
    "permutation": _SAME_VALUES,
    "crash": "self.assertIn('def call(', seen['code'])",
    "timeout": "self.assertIn('def call(', seen['code'])",
    "reuse-peak": _WITHOUT_REUSE + "self.assertLessEqual(run_compiled(PROGRAM, seen)[1], held, seen['code'])",
    "estimate": _WITHOUT_REUSE + "self.assertEqual(seen['peak'], held, seen['code'])",
    "drift": _CLAIM.format("tracked"),
    "prediction": _CLAIM.format("predicted"),
    "budget": """\
(stage,) = (stage for stage in seen["stages"] if "peak_after" in stage)
self.assertLessEqual(stage["peak_after"], stage["peak_before"] * max(1, EVIDENCE["budget"]))""",
    "ordering": """\
reached = {EVIDENCE["earlier"]}
for edge in sorted(seen["edges"], key=lambda edge: edge["from"]):
    if edge["from"] in reached:
        reached.add(edge["to"])
self.assertIn(EVIDENCE["later"], reached)""",
    "leak": """\
name = seen["names"].buffers[EVIDENCE["tensor"]]
self.assertRegex(seen["code"], rf"del [\\w, ]*\\b{name}\\b")""",
    "partition": """\
if "constant" in EVIDENCE:
    listed = [name for partition in seen["graph"].partition_maps for name in partition.constant_names]
    self.assertIn(seen["names"].buffers[EVIDENCE["constant"]], listed)
else:
    in_partitions = seen["code"][: seen["code"].index("def call(")]
    self.assertNotEqual(bool(re.search(rf"run\\({EVIDENCE['operation']}\\b", in_partitions)), EVIDENCE["inside"])""",
}


@functools.cache
def _library() -> Library:
    return Library([_operators, _tracing, _compiling, _watching, _running], "import unittest")


def script(request: Json, patches: list[str]) -> str:
    check = request["check"]
    body = "seen = compile_program(PROGRAM)\n" + _BODIES[check]
    test = f"class Repro(unittest.TestCase):\n    def test_{check.replace('-', '_')}(self):\n"
    test += textwrap.indent(body, " " * 8)
    program = {key: value for key, value in request["program"].items() if key not in ("format", "version")}
    data = f"PROGRAM = {literal(program, prefix=10)}"
    if "EVIDENCE" in body:
        data += f"\nEVIDENCE = {literal(request['evidence'], prefix=11)}"
    patching = [f"exec({text_block(source)}, {{'__name__': 'patch', '__file__': __file__}})" for source in patches]
    imports, definitions = _library().quote(test)
    version = re.sub(r"[^\w.+-]", "", str(torch.__version__))
    title = f'"""Inductor\'s code for PROGRAM fails peakfuzz\'s {check} check on PyTorch {version}."""'
    main = 'if __name__ == "__main__":\n    unittest.main()\n'
    return "\n\n".join([title, imports, data, *definitions, *patching, test, main])
