"""The pages, in headless Chromium. Any console message, dialog or request fails a test."""

import json
import shlex
import shutil

from browser import PageTest
from hostile_names_test import NAMES
from support import EXAMPLE, FINDINGS, METHODS, RAISE, ROOT, SINK, graph, node, python_command

V1 = ROOT / "tests/fixtures/v1"
MARKUP = ["</script><script>alert(1)</script>", "<!--<script>", "<img src=x onerror=alert(1)>", '"; x', "../x", "&lt;"]
# In the given order, all 900 ns of the collective are exposed. If B runs after it starts, B hides 600 of them.
OVERLAP = graph(
    node("B", runtime_ns=600, origin={"module": "blocks.0.mlp", "op": "aten.mm", "source": "/src/train.py:41"}),
    node("C", size=8, kind="collective", runtime_ns=900),
    node("W", "c", kind="wait", outputs=[{"name": "w", "mutates": "c"}]),
    node("E", "b w", size=2),
    outputs=["e"],
)


class GraphPageTest(PageTest):
    def inspect(self, content, *flags):
        self.peakfuzz("inspect", self.write("g.json", content) if isinstance(content, dict) else content, *flags)
        return self.open("peakfuzz-debug")

    def choose(self, method):
        self.tab.click("button.method", index=self.tab.texts("button.method .clip").index(method))

    def alive(self):
        return self.tab.each(".alive tbody tr", "[e.cells[0].textContent, e.cells[1].textContent]")

    def test_what_is_alive_follows_the_step(self):
        page = self.inspect(EXAMPLE)
        self.assertLessEqual({"given", "optimal", *METHODS}, set(page.texts("button.method .clip")))
        self.assertEqual(page.texts(".figure")[:3], ["640 B"] * 3)
        self.assertEqual(
            (page.text(".alive h2"), self.alive()), ("Alive at the peak", [["b0", "512 B"], ["b2", "128 B"]])
        )
        page.click(".area", across=0.1)
        self.assertEqual((page.text(".alive h2"), self.alive()), ("Alive in step 0", [["b0", "512 B"], ["x", "64 B"]]))
        page.press("ArrowRight")
        self.assertEqual(page.text(".alive h2"), "Alive in step 1")
        page.hover(".area", across=0.9)
        self.assertRegex(page.text(".tooltip"), r"Step 2: op2\s+given\s+640 B")
        bars = page.each(".lifetimes .bar", "e.title")
        self.assertEqual([bar.split(":")[0] for bar in bars], ["Steps 0 to 2", "Steps 2 to 2", "Steps 0 to 1"])

    def test_the_chart_draws_each_order(self):
        page = self.inspect(ROOT / "corpus/real/llama4-tp-forward.json.gz")
        # Counts the chart's pixel columns that have a swatch's color. The match is loose, since lines are translucent.
        columns = """(() => {
          const { width, height } = document.querySelector("canvas");
          const pen = new OffscreenCanvas(width, height).getContext("2d");
          pen.drawImage(document.querySelector("canvas"), 0, 0);
          const { data } = pen.getImageData(0, 0, width, height);
          const color = getComputedStyle(e).backgroundColor.match(/\\d+/g);
          const found = new Set();
          for (let at = 0; at < data.length; at += 4)
            if (color.every((c, i) => Math.abs(data[at + i] - c) < 12)) found.add((at / 4) % width);
          return found.size;
        })()"""
        self.assertGreater(sum(count > 20 for count in page.each(".methods .swatch:not(.hollow)", columns)), 2)
        self.choose("bfs")
        (chosen,) = page.each(".method[aria-pressed=true] .swatch", columns)
        self.assertGreater(chosen, 0.95 * page.each(".area", "e.clientWidth")[0])

    def test_exposed_time_and_origins(self):
        page = self.inspect(OVERLAP, "--set", "reorder_sink_runtime_estimations_comm_mult=1")
        self.assertIn("900 ns of 900 ns", page.text(".collectives .sheet"))
        self.choose("raise_comms")
        self.assertIn("300 ns of 900 ns", page.text(".collectives .sheet"))
        self.assertIn("blocks.0.mlp · train.py:41 · aten.mm", page.text(".alive"))
        page.type(".lifetimes input", "MLP")
        self.assertEqual(page.texts(".lifetimes .sheet .name"), ["b"])

    def test_the_buffers_of_each_step_add_up_to_its_memory(self):
        stated = graph(
            node("T", outputs=[{"name": "t", "size_alloc": 30, "size_free": 0}]),
            node("M", "t", outputs=[{"name": "m", "size_alloc": 0, "size_free": 10}]),
            node("N", "t", outputs=[{"name": "n", "size_alloc": 0, "size_free": 20}]),
        )
        for content in (stated, ROOT / "corpus/real/alexnet-backward.json.gz"):
            page = self.inspect(content)
            page.click(".area", across=0.001)
            for step in range(int(page.texts(".figure")[-1])):
                self.assertIn(f"in step {step} of", page.text(".alive header"))
                self.assertEqual(page.texts(".stray"), [])
                page.press("ArrowRight")
        leaking = graph(node("A", outputs=[{"name": "a", "size_alloc": 30, "size_free": 10}]))
        self.assertIn("by 20 B", self.inspect(leaking).text(".stray"))

    def test_2048_nodes_keep_the_page_small(self):
        page = self.inspect(ROOT / "corpus/real/nasnetalarge-backward.json.gz", "--time", "0.1s")
        self.choose("bfs")
        self.assertIn("4.338 GiB", page.text(".alive header"))
        page.drag(".area", 0.5, 0.6)
        ticks = [int(tick.replace(",", "")) for tick in page.texts(".lifetimes .axis span")]
        self.assertTrue(ticks and all(1020 <= tick <= 1230 for tick in ticks), ticks)
        page.click(".reset")
        self.assertEqual(page.texts(".lifetimes .axis span")[0], "0")
        largest = page.texts(".lifetimes .sheet .name")
        page.run("document.querySelector('.scroller').scrollTop = 1e9")
        page.hover(".lifetimes .scroller")
        smallest = page.texts(".lifetimes .sheet .name")
        self.assertTrue(smallest and set(smallest).isdisjoint(largest))
        self.assertLess(page.run("document.querySelectorAll('*').length"), 1000)

    def test_names_stay_text(self):
        names = [*MARKUP, *NAMES]
        origins = [names[0], {"module": names[2], "op": {"onclick": 1}, "also": [None]}, [names[1]], 7, False, {}]
        nodes = [
            {"name": name, "outputs": [{"name": name, "size": 99 - at}], "origin": origins[at % len(origins)]}
            | {"kind": "collective", "group": name}
            for at, name in enumerate(names)
        ]
        page = self.inspect(graph(*nodes, name="</title>" + MARKUP[0], outputs=names))
        page.click(".alive .more")
        page.hover(".area", across=0.01)
        self.assertEqual([name for name, _ in self.alive()], names)
        self.assertEqual(page.texts("h1"), ["</title>" + MARKUP[0]])
        self.assertEqual(page.each("script, img", "e.type"), ["application/json", "module"])

    def test_extreme_graphs(self):
        self.assertIn("no nodes", self.inspect(graph()).text())
        self.assertEqual(self.inspect(graph(node("A", size=0))).texts(".figure")[0], "0 B")
        huge = graph(node("A", size=2**61 + 1, kind="sync_collective", runtime_ns=1e308), node("B", "a"))
        self.assertEqual(self.inspect(huge).each(".alive td [title]", "e.title")[0], f"{2**61 + 1:,} bytes")

    def test_links_lead_to_files(self):
        self.inspect(EXAMPLE)
        links = self.inspect(OVERLAP).each("a", "e.getAttribute('href')")
        self.assertIn("./001-g/index.html", links)
        self.assertIn("./002-g/nodes.txt", links)
        self.assertEqual([link for link in links if not (self.folder / "peakfuzz-debug" / link).exists()], [])

    def test_a_complaint_is_noticed(self):
        self.write("index.html", "<script>console.error(1); alert(2); missing()</script><img src=absent.png>")
        self.open(".")
        complaints, self.tab.complaints = "\n".join(self.tab.complaints), []
        for sign in ("console error: 1", "alert: 2", "exception: missing is not defined", "request: .*absent.png"):
            self.assertRegex(complaints, sign)


class FindingPageTest(PageTest):
    def finding(self, fault, method, check):
        summary = self.fuzz("--plant", fault, "--method", method, runs=400)
        return next(finding["path"] for finding in summary["findings"] if finding["check"] == check)

    def show(self, path):
        self.peakfuzz("report", path)
        return self.open(path)

    def order(self):
        boxes = self.tab.each(".node", "[parseInt(e.style.transform.slice(11)), e.querySelector('b').textContent]")
        return [name for _, name in sorted(boxes)]

    def figures(self, which):
        texts = self.tab.texts(f".gauge.{which} .number")
        return [[int(figure.replace(",", "")) for figure in text.split(" / ")] for text in texts]

    def test_stepping_through_a_drift(self):
        path = self.finding("last-user-stale", SINK, "drift")
        evidence = self.read(path, "finding.json")["evidence"]
        page = self.show(path)
        self.assertGreater(evidence["move"], 1)
        self.assertEqual(page.texts(".frame.failing[aria-pressed=true]"), [f"Move {evidence['move']}"])
        self.assertEqual(self.order(), evidence["order"])
        self.assertEqual(
            (self.figures("claimed"), self.figures("true")), (evidence["timeline"], evidence["true_timeline"])
        )
        self.assertEqual(page.texts(".step.offending > .number"), [str(evidence["step"])])
        self.assertEqual(sorted(page.texts(".node.moved b")), sorted(evidence["group"]))
        page.press("ArrowLeft")
        self.assertEqual(self.order(), evidence["order_before"])
        self.assertEqual(self.figures("claimed"), self.figures("true"))
        self.assertIn("tracked memory is right", page.text(".story"))
        page.click(".frame")
        self.assertEqual(self.figures("true"), self.json("estimate", f"{path}/case.json")["timeline"])

    def test_a_finding_without_a_history_shows_its_one_move(self):
        path = self.finding("last-user-stale", SINK, "drift")
        stored = self.read(path, "finding.json")
        del stored["evidence"]["history"]
        self.write(f"{path}/finding.json", stored)
        move = stored["evidence"]["move"]
        self.assertEqual(self.show(path).texts(".frame"), ["Starting order", f"Before move {move}", f"Move {move}"])
        self.assertEqual(self.figures("claimed"), stored["evidence"]["timeline"])

    def test_the_move_that_breaks_an_edge_is_marked(self):
        page = self.show(self.finding("raise-ignores-after", RAISE, "ordering"))
        self.assertEqual(page.texts(".frame.failing"), ["Move 1"])
        self.assertEqual(page.texts(".edge.offending title"), ["op1 must come after op0"])
        page.click(".back")
        self.assertEqual(page.texts(".edge.offending, .node.offending"), [])

    def test_the_released_format_with_a_command_that_runs(self):
        shutil.copytree(V1 / "finding", self.folder / "-it's $(touch ran)")
        page = self.show("./-it's $(touch ran)")
        self.assertEqual((self.order(), page.texts(".edge.offending title")), (["op1", "op0"], ["op1 reads from op0"]))
        page.click(".command button")
        program, *arguments = shlex.split(page.text(".command code"))
        self.assertEqual(program, "peakfuzz")
        self.peakfuzz(*arguments, expect=FINDINGS)

    def stored_with(self, **evidence):
        shutil.copytree(V1 / "finding", self.folder / "f")
        self.write("f/finding.json", self.read("f/finding.json") | {"evidence": evidence})
        return self.show("f")

    def test_ranks_that_diverge(self):
        page = self.stored_with(ranks=[0, 3], at=["op0", "op1"], order=["op0", "op1"], other_order=["op1", "op0"])
        self.assertEqual(page.texts(".frame"), ["Starting order", "Rank 0", "Rank 3"])
        self.assertEqual((self.order(), page.texts(".node.offending b")), (["op1", "op0"], ["op1"]))

    def test_figures_of_another_form_of_the_graph_stay_as_stored_and_exact(self):
        truth, tracked = [[2**61 + 1, 0], [5, 5]], [[2**61, 0], [5, 5]]
        page = self.stored_with(move=1, order=["op0", "op1"], true_timeline=truth, timeline=tracked)
        self.assertEqual((self.figures("true"), self.figures("claimed")), (truth, tracked))
        self.assertIn("wrong in 1 step", page.text(".story"))
        page.click(".back")
        self.assertEqual(self.figures("true"), [])

    def test_inspect_shows_the_finding_and_its_graph(self):
        self.peakfuzz("inspect", V1 / "finding", "--out", "out")
        self.assertLessEqual({"What happened", "Replay", "Memory over the steps"}, set(self.open("out").texts("h2")))


class RunPageTest(PageTest):
    def report(self):
        self.peakfuzz("report", "peakfuzz-out")
        return self.open("peakfuzz-out")

    def store(self, name, **fields):
        shutil.copytree(V1 / "finding", self.folder / "peakfuzz-out" / name)
        self.write(f"peakfuzz-out/{name}/finding.json", self.read(V1, "finding/finding.json") | fields)

    def test_each_finding_of_a_run_opens_and_steps(self):
        faults = ["outputs-freed", "isolated-node-lost", "double-reader-repeated", "shared-wait-throws", "ties-by-name"]
        faults += ["stale-group-peak", "budget-doubled", "raise-ignores-after", "window-one-short"]
        summary = self.fuzz(*(f"--plant={fault}" for fault in faults), runs=200)
        page = self.report()
        self.assertEqual(page.texts(".findings h3 .chip")[:3], ["Wrong values", "Hangs and crashes", "Too much memory"])
        self.assertEqual(len(page.texts(".findings a")), len(summary["findings"]))
        self.assertEqual(len(page.texts(".hazards a")), len(summary["hazards"]))
        self.assertRegex(page.text(".coverage"), rf"lpmf\s+{summary['counts']['methods']['lpmf']}")
        headlines = []
        for anchor in page.each("a.finding", "e.hash"):
            page.run(f"new Promise((done) => {{ onhashchange = done; location.hash = {json.dumps(anchor)}; }})")
            page.each(".frame", "e.click()")
            self.assertTrue(page.texts(".story"))
            headlines += page.texts(".headline")
        self.assertCountEqual(headlines, [entry["headline"] for entry in summary["findings"] + summary["hazards"]])

    def test_other_suites_and_an_absent_pytorch(self):
        absent = {"target": "torch", "python": "/absent/python", "patches": ["/absent/fix.py"]}
        self.store("a", suite="metadata", check="stale-metadata", headline="Stale.", target=absent)
        self.store("b", check="a-later-check", headline=MARKUP[0], method=MARKUP[2])
        verdict = {"confirmed": True, "why": "The compiled sum differs."}
        self.store("javascript:c #?", suite="program", check="wrong-value", headline="Wrong.", confirm=verdict)
        page = self.report()
        self.assertEqual(page.texts(".finding .chips + div"), ["Wrong.", "Stale.", MARKUP[0]])
        self.assertIn("Unknown", page.text(".gaps"))
        page.click("a.finding")
        for words in ("Confirmed in a real compile", verdict["why"], "peakfuzz replay", "minimized from 5"):
            self.assertIn(words, page.text())
        self.assertEqual(page.each(".files a", "e.getAttribute('href')")[0], "./javascript%3Ac%20%23%3F/case.json")
        page.click("a.up")
        self.assertEqual(page.text("h1"), "3 bugs")

    def test_a_clean_run_says_what_it_left_out(self):
        worker = "exec:" + python_command("worker.py")
        self.json("check", self.write("g.json", EXAMPLE), "--target", worker, "--method", "swap", "--method", "lpmf")
        summary = self.read("peakfuzz-out/summary.json")
        line = {"file": "comms.py", "function": "sink", "line": 7, "source": "if late:", "reached": True}
        branches = [line | {"to": 8}, line | {"to": 9, "reached": False}]
        self.write("peakfuzz-out/summary.json", summary | {"coverage": [line, *branches]})
        page = self.report()
        self.assertEqual(page.text("h1"), "No findings")
        self.assertRegex(page.text(".gaps"), r"lpmf\s+mine has no lpmf")
        page.click(".function summary")
        self.assertRegex(page.text(".function"), r"(?s)1 of 2 branches.*branch to line 9")
        self.write("peakfuzz-out/summary.json", summary | {"error": "no case reached the patched code"})
        self.assertEqual(self.report().text("h1"), "The run proves nothing")

    def test_a_merge(self):
        for shard in (1, 2):
            self.fuzz("--plant", "outputs-freed", "--shard", f"{shard}/2", "--out", f"part{shard}", runs=40)
        summary = self.json("merge", "part1", "part2", "--out", "all", expect=FINDINGS)
        page = self.open("all")
        self.assertEqual(page.texts(".figure")[2], str(summary["cases"]))
        self.assertEqual(len(page.texts(".findings a")), len(summary["findings"]))
        page.click("a.finding")
        self.assertIn(f"peakfuzz replay {self.folder}/all/", page.text(".command"))

    def test_the_findings_of_an_earlier_run_are_history(self):
        self.json("check", V1 / "finding", "--method", "raise_comms", "--plant", "third-read-ignored", expect=FINDINGS)
        self.json("check", self.write("g.json", EXAMPLE))
        page = self.report()
        self.assertEqual(page.text("h1"), "No findings")
        self.assertIn("earlier run", page.text(".history"))
        page.click(".history a.finding")
        self.assertIn(f"peakfuzz replay {self.folder}/peakfuzz-out/history/", page.text(".command"))
