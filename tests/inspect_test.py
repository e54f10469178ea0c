"""The files of `inspect` and `report`. pages_test.py looks at the pages in a browser."""

import concurrent.futures
import os
import shutil
import subprocess
from xml.etree import ElementTree

from hostile_names_test import NAMES
from support import BAD_INPUT, EXAMPLE, FINDINGS, METHODS, RAISE, ROOT, CommandTest, graph, node, python_command

V1 = ROOT / "tests/fixtures/v1"
DEBUG_FILES = {"graph.json", "nodes.txt", "buffers.txt", "graph.dot", "inspection.json", "index.html"}
# In the given order, both large buffers are alive at once.
TWO_BRANCHES = graph(node("A", size=100), node("B", size=100), node("C", "a"), node("D", "b"), node("E", "c d"))


class InspectTest(CommandTest):
    def without_graphviz(self):
        self.environment["PATH"] = str(self.folder / "tmp")

    def with_graphviz(self):
        command = [ROOT / "tools/env", "--use", "pages", "printenv", "PATH"]
        self.environment["PATH"] = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()

    def methods(self, *arguments):
        return {entry["method"]: entry for entry in self.json("inspect", *arguments)["methods"]}

    def test_each_method_has_the_order_and_the_peak_of_reorder(self):
        path = ROOT / "corpus/real/llama4-tp-forward.json.gz"
        folder = self.json("inspect", path)["folder"]
        methods = {entry["method"]: entry for entry in self.read(folder, "inspection.json")["methods"]}
        self.assertLessEqual({"given", "optimal", *METHODS}, set(methods))
        for name in METHODS:
            expected = self.json("reorder", path, "--method", name)
            self.assertEqual((methods[name]["order"], methods[name]["peak"]), (expected["order"], expected["peak"]))
            self.assertGreaterEqual(methods[name]["seconds"], 0)
        pipeline = self.methods(path, "--method", "bfs+sink_waits")["bfs+sink_waits"]
        self.assertEqual(pipeline["order"], self.json("reorder", path, "--method", "bfs+sink_waits")["order"])

    def test_the_exposed_time_is_that_of_reorder(self):
        content = self.json("generate", "--family", "sharded", "--nodes", 60, "--seed", 1)
        for at, spec in enumerate(content["nodes"]):
            spec["runtime_ns"] = 200 if spec["kind"] == "collective" else at % 7 * 10
        path = self.write("g.json", content)
        stops, methods = self.json("reorder", path, "--method", RAISE)["stops"], self.methods(path)
        self.assertEqual(methods["given"]["exposed_ns"], sum(stop["exposed_ns_before"] for stop in stops))
        self.assertEqual(methods[RAISE]["exposed_ns"], sum(stop["exposed_ns"] for stop in stops))
        self.assertLess(methods[RAISE]["exposed_ns"], methods["given"]["exposed_ns"])

    def test_the_lower_bound(self):
        result = self.json("inspect", self.write("g.json", TWO_BRANCHES), "--time", "1h")
        self.assertEqual((result["methods"][0]["peak"], result["lower_bound"], result["proved"]), (201, 102, True))

    def test_the_listings(self):
        folder = self.folder / self.json("inspect", self.write("g.json", EXAMPLE))["folder"]
        last = (
            "step 2: op2 (compute)\n  reads    b1\n  outputs  b2\n  live     640 B after allocating (the peak), 128 B"
        )
        self.assertIn(last, (folder / "nodes.txt").read_text())
        first = "b0: 512 B\n  made by  op0\n  read by  op1\n  live     from step 0 to step 2\n"
        self.assertIn(first, (folder / "buffers.txt").read_text())

    def test_a_worker_that_breaks_a_guard_or_fails_gets_a_note(self):
        path = self.write("g.json", graph(node("A", kind="gemm"), node("B", after=["a"])))
        careless = self.methods(path, "--target", "exec:" + python_command("worker.py", "--slip", "ignores-after"))
        self.assertEqual(careless["swap"]["note"], "Can give wrong values: B runs before A")
        failing = self.methods(path, "--target", "exec:" + python_command("worker.py", "--on-gemm", "error"))
        self.assertIn("gave no answer", failing["swap"]["note"])
        self.assertNotIn("order", failing["swap"])

    def test_a_missing_graphviz_gets_a_note(self):
        self.without_graphviz()
        result = self.peakfuzz("inspect", self.write("g.json", EXAMPLE), "--out", "out")
        self.assertIn("Graphviz is not installed", result.stderr)
        self.assertIn("Graphviz is not installed", (self.folder / "out/index.html").read_text())
        self.assertEqual(set(os.listdir(self.folder / "out/001-g")), DEBUG_FILES)

    def test_names_stay_text_in_dot_and_in_paths(self):
        self.with_graphviz()
        names = [
            *NAMES,
            '"; x',
            '"]; evil -> n0 [label="',
            "\\N \\l\\",
            "&lt;b&gt;",
            "</script>",
            "\ufffe",
            "x" * 20000,
        ]
        nodes = [
            {"name": name, "reads": names[:at][-1:], "outputs": [{"name": name}], "origin": name}
            for at, name in enumerate(names)
        ]
        result = self.json("inspect", self.write("g.json", graph(*nodes, name="../x")), "--out", "a/out", "--archive")
        self.assertEqual((result["folder"], os.listdir(self.folder / "a")), ("a/out/001-___x", ["out"]))
        drawing = ElementTree.parse(self.folder / result["folder"] / "graph.svg")
        drawn = [group for group in drawing.iterfind(".//{*}g") if group.get("class") == "node"]
        self.assertEqual(len(drawn), len(names))
        labels = {group.find("{*}text").text for group in drawn}
        self.assertLessEqual({name for name in names if name.isprintable() and len(name) < 60}, labels)
        for listing in ("nodes.txt", "buffers.txt", "graph.dot"):
            self.assertNotRegex((self.folder / result["folder"] / listing).read_text(), "[\x00-\x09\x0b-\x1f]")

    def test_a_second_run_keeps_the_first(self):
        self.peakfuzz("inspect", self.write("g.json", EXAMPLE), "--out", "out")
        first = {path: path.read_bytes() for path in (self.folder / "out/001-g").iterdir()}
        self.peakfuzz("inspect", self.write("g.json", TWO_BRANCHES), "--out", "out/")
        self.assertEqual({path: path.read_bytes() for path in first}, first)
        self.assertEqual(sorted(os.listdir(self.folder / "out")), ["001-g", "002-g", "index.html"])
        self.assertIn('"link":"002-g/"', (self.folder / "out/index.html").read_text().replace('": ', '":'))

    def test_runs_at_the_same_time_get_a_folder_each(self):
        path = self.write("g.json", EXAMPLE)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            folders = set(pool.map(lambda _: self.json("inspect", path)["folder"], range(4)))
        self.assertEqual(len(folders), 4)
        for folder in folders:
            self.assertLessEqual(DEBUG_FILES, set(os.listdir(self.folder / folder)))

    def test_another_index_is_set_aside(self):
        self.write("index.html", "mine")
        result = self.peakfuzz("inspect", self.write("g.json", EXAMPLE), "--out", ".")
        self.assertIn("index-2.html", result.stderr)
        self.assertEqual((self.folder / "index-2.html").read_text(), "mine")

    def test_a_debug_folder_replays(self):
        self.peakfuzz("replay", self.json("inspect", V1 / "finding")["folder"], expect=FINDINGS)
        self.assertEqual(self.json("replay", self.json("inspect", V1 / "graph.json")["folder"])["cases"], 1)

    def test_bad_input_leaves_nothing(self):
        path = self.write("g.json", EXAMPLE)
        self.refused("inspect", "absent.json", "--out", "out", naming=["absent.json"])
        self.refused("inspect", self.write("bad.json", graph(node("A", "x"))), "--out", "out", naming=["reads"])
        self.refused("inspect", path, "--method", "best", "--out", "out", naming=["best"])
        self.refused("inspect", "tmp", "--out", "out", naming=["tmp", "no finding"])
        self.refused("inspect", path, "--out", path, naming=["not a folder"])
        self.assertFalse((self.folder / "out").exists())


class ReportTest(CommandTest):
    def test_it_needs_something_to_report(self):
        self.refused("report", "tmp", naming=["tmp", "no finding"])
        self.refused("report", "absent", naming=["absent", "not a folder"])
        self.assertEqual(os.listdir(self.folder / "tmp"), [])

    def test_a_copy_in_a_debug_folder_counts_once(self):
        shutil.copytree(V1 / "finding", self.folder / "out/one")
        self.peakfuzz("inspect", "out/one", "--out", "out")
        self.assertEqual(self.json("report", "out")["findings"], 1)

    def test_a_damaged_finding_does_not_hide_the_others(self):
        for name in ("good", "newer"):
            shutil.copytree(V1 / "finding", self.folder / "out" / name)
        self.write("out/newer/finding.json", self.read("out/newer/finding.json") | {"version": 2})
        result = self.json("report", "out", expect=BAD_INPUT)
        self.assertEqual(result["findings"], 1)
        self.assertRegex(result["problems"][0], "out/newer/finding.json.*version")
        self.assertTrue((self.folder / "out/index.html").exists())
