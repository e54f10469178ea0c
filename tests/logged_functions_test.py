"""The FX graphs of a log or a capture become functions."""

import hashlib
import json

from compile_support import CompileTest, on

GRAPH = """\
class <lambda>(torch.nn.Module):
    def forward(self, s: "Sym(s7)", x: "f32[s7, 512, 768][393216, 768, 1]cuda:0", w: "f32[768, 768][768, 1]cuda:0"):
         # File: model.py:3 in forward, code: y = x @ w
        n: "Sym(512*s7)" = s * 512
        rows: "f32[512*s7, 768][768, 1]cuda:0" = torch.ops.aten.view.default(x, [n, 768])
        mm: "f32[512*s7, 768][768, 1]cuda:0" = torch.ops.aten.mm.default(rows, w);  rows = None
        heads: "f32[s7, 512, 12, 64][393216, 768, 64, 1]cuda:0" = torch.ops.aten.view.default(mm, [s, 512, 12, 64])
        own: "f32[768, 768][768, 1]cuda:0" = torch.ops.mine.erase_disk.default(w, 'a, b')
        half: "f32[384, 768][768, 1]cuda:0" = torch.ops.aten.slice.Tensor(own, 0, 384, 9223372036854775807)
        sent: "f32[384, 768][768, 1]cuda:0" = torch.ops._c10d_functional.all_reduce.default(half, 'sum', '7')
        got: "f32[384, 768][768, 1]cuda:0" = torch.ops._c10d_functional.wait_tensor.default(sent)
        more: "f32[768, 768][768, 1]cuda:0" = torch.ops.aten.add.Tensor(w, 0.5, alpha = 2)
        copy_: "f32[768, 768][768, 1]cuda:0" = torch.ops.aten.copy_.default(w, more);  copy_ = None
        return (heads, got)
"""


class LoggedFunctionsTest(CompileTest):
    def log(self, *names):
        text = ""
        for name in names:
            record = {"artifact": {"name": name}, "frame_id": 0, "has_payload": hashlib.md5(GRAPH.encode()).hexdigest()}
            text += f"V0102 03:04:05.678000 99 compile_fx.py:12] {json.dumps(record)}\n"
            text += "".join(f"\t{line}\n" for line in GRAPH.split("\n"))
        return self.write("trace.log", text)

    def test_a_large_graph_becomes_a_small_function_that_compiles(self):
        log = self.log("before_post_grad_graph", "after_post_grad_graph")
        [function] = self.json("import", log, "--out", "o")["functions"]
        self.assertIn("It lacks mine.erase_disk.default, whose results are inputs.", function["notes"])
        nodes = self.read(function["path"])["nodes"]
        self.assertEqual(
            [node.get("target", node["op"]) for node in nodes],
            ["reshape", "aten.mm.default", "reshape", "slice", "all_reduce", "wait_tensor", "aten.add.Tensor", "copy_"],
        )
        self.assertEqual((nodes[0]["shape"], nodes[2]["shape"], nodes[3]["start"]), ([16, 16], [4, 4, 4, 4], 8))
        (self.folder / "capture").mkdir()
        self.write("capture/import.txt", "")
        self.write("capture/fx_graph.txt", GRAPH)
        flags = ("--corpus", "o", "--corpus", "capture", "--runs", 2, "--jobs", 1, *on())
        summary = self.json("fuzz", "--suite", "compile", *flags)
        self.assertEqual(summary["counts"]["checks"]["wrong-value"], 2)
        self.assertIn("Searched near 2 graphs of the model.", summary["remarks"])
