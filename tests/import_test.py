"""`import` and `export`, on what real runs of PyTorch left. A capture of the same run says what is right."""

import gzip
import json
import re
import tarfile

from support import BAD_INPUT, CANNOT_RUN, EXAMPLE, FINDINGS, RAISE, ROOT, CommandTest, graph, node, torch_python

NO_TORCH = {"PATH": "", "PEAKFUZZ_PYTHON": "absent-python"}
DRIFT = "After op0 changed places with op1, the tracked memory after allocating in op1 is 1024 B, but a full "
DRIFT += "re-estimation gives 17408."


def essentials(document):
    """What every source that prints scheduler nodes must agree on."""
    nodes = {
        spec["name"]: (spec["kind"], set(spec["reads"]), set(spec.get("after", [])), spec["outputs"])
        for spec in document["nodes"]
    }
    freeable = {(entry["name"], entry["size"]) for entry in document["inputs"] if entry["freeable"]}
    return nodes, freeable, set(document["outputs"]) - {entry["name"] for entry in document["inputs"]}


class ImportTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment |= NO_TORCH
        self.imports = 0

    def unpack(self, release="2.14.1"):
        with tarfile.open(ROOT / f"tests/fixtures/torch-runs/{release}.tar.gz") as archive:
            archive.extractall(self.folder / release, filter="data")
        return self.folder / release

    def imported(self, *arguments, **options):
        self.imports += 1
        return self.json("import", *arguments, "--out", f"out{self.imports}", **options)

    def graphs(self, result):
        return [self.read(entry["path"]) | {"name": ""} for entry in result["graphs"]]

    def timeline(self, path):
        return self.json("estimate", path)["timeline"]


class SourcesTest(ImportTest):
    def test_the_simulator_json_of_a_log_has_the_timelines_of_the_capture(self):
        run = self.unpack()
        entries = [entry for entry in self.imported(run / "trace.log")["graphs"] if "_fused" in entry["path"]]
        captured = sorted(run.glob("capture/rank0/*/post_fusion.json"))
        self.assertEqual((len(entries), len(captured)), (7, 7))
        for entry, path in zip(entries, captured, strict=True):
            self.assertEqual(self.timeline(entry["path"]), self.timeline(path), path)
            self.assertIn("no ordering edges", " ".join(entry["notes"]))

    def test_a_debug_folder_has_the_graphs_of_the_capture(self):
        for release, count in ("2.14.1", 7), ("2.9.1", 4):
            run = self.unpack(release)
            paths = sorted(entry["path"] for entry in self.imported(run / "debug")["graphs"])
            paths.sort(key=lambda path: int(re.search(r"\.(\d+)-", path)[1]))
            self.assertEqual(len(paths), 2 * count)
            for stage in "pre_fusion", "post_fusion":
                captured = sorted(run.glob(f"capture/rank0/*/{stage}.json"))
                for path, truth in zip([path for path in paths if stage in path], captured, strict=True):
                    with self.subTest(path):
                        ours, theirs = self.read(path), self.read(truth)
                        # After fusion the nodes are in their final order, which may break an `after` edge.
                        if stage == "post_fusion":
                            for spec in ours["nodes"] + theirs["nodes"]:
                                spec.pop("after", None)
                        self.assertEqual(essentials(ours), essentials(theirs))

    def test_an_old_log_gives_the_graphs_that_reached_the_overlap_passes(self):
        run = self.unpack("2.9.1")
        captured = [self.read(path) for path in sorted(run.glob("capture/rank0/00[01]*/post_fusion.json"))]
        found = self.graphs(self.imported(run / "trace.log"))
        self.assertEqual(list(map(essentials, found)), list(map(essentials, captured)))

    def test_a_dump_on_its_own_says_what_it_lacks(self):
        run = self.unpack()
        dump = self.write("alone.txt", next(run.glob("debug/*backward*.1/ir_pre_fusion.txt")).read_text())
        self.assertIn("release is unknown", " ".join(self.imported(dump)["graphs"][0]["notes"]))
        dump = self.write("alone.txt", next(run.glob("debug/*backward*.6/ir_pre_fusion.txt")).read_text())
        self.assertRegex(" ".join(self.imported(dump)["graphs"][0]["notes"]), "freeable inputs .* count as 0")

    def test_a_dynamic_size_is_asked_for(self):
        folder = next(self.unpack().glob("debug/*forward*.2"))
        dump = self.write("alone.txt", (folder / "ir_pre_fusion.txt").read_text())
        self.refused("import", dump, "--out", "o", naming=["alone.txt: line 9", "--set s77="])
        given = self.imported(dump, "--set", "s77=6", "--set", "s27=16")
        self.assertEqual(self.graphs(given), self.graphs(self.imported(folder / "ir_pre_fusion.txt")))

    def test_a_log_without_a_graph_names_the_setting(self):
        text = (self.unpack() / "trace.log").read_text()
        end = min(text.index('_fused"'), text.index('post_grad_graph"'))
        log = self.write("plain.log", text[: text.rindex("\n", 0, end) + 1])
        for path in log, self.write("notes.txt", "hello\n"), self.write("empty", ""):
            self.refused("import", path, "--out", "o", naming=[path, "reorder_for_peak_memory_debug"])
        self.assertFalse((self.folder / "o").exists())

    def test_a_name_stays_inside_the_folder_and_nothing_is_overwritten(self):
        text = (self.unpack() / "trace.log").read_text().replace('"rank": 0, ', "")
        log = self.write("t.log", re.sub(r'"model__\w+_fused"', '"../../x/</script>_fused"', text))
        paths = [entry["path"] for _ in "12" for entry in self.json("import", log, "--out", "o")["graphs"]]
        self.assertEqual(len(set(paths)), 16)
        self.assertEqual({(self.folder / path).parent for path in paths}, {self.folder / "o"})

    def test_an_import_can_be_checked_and_fuzzed(self):
        self.imported(self.unpack() / "debug")
        self.assertEqual(self.json("check", "out1", "--method", "lpmf")["cases"], 14)
        self.assertIn("near 14 graphs", self.peakfuzz("fuzz", "--corpus", "out1", "--runs", 50).stdout)


class AsPeopleHaveThemTest(ImportTest):
    def forms(self, text):
        lines = text.splitlines()
        yield "BOM", text.encode("utf-8-sig")
        yield "CRLF", text.replace("\n", "\r\n").encode()
        yield "gzip", gzip.compress(text.encode())
        yield "decimals", re.sub(r'("size\w*": \d+|size=\[\d+)', r"\1.0", text).encode()
        if not text.startswith("{"):
            noise = [
                "step 7: loss 0.5",
                "W0102 03:04:05.678 9 a.py:1] {oops",
                "größe: 3",
                "",
                "[INFO] ]",
                "\tat a.B(c)",
            ]
            mixed = (f"{line}\n{noise[i // 7 % 6]}" if i % 7 == 0 else line for i, line in enumerate(lines[:-9]))
            yield "other lines", "\n".join(["started", *mixed, *lines[-9:], ""]).encode()
        if text.startswith("V"):
            stamped = (f"2026-01-02T03:04:{i % 60:02}.5Z [default0]:{line}\n" for i, line in enumerate(lines))
            yield "prefixes", "".join(stamped).encode()
            yield "a progress bar", text.replace("\nV", "\n 40%|##   | 2/5\rV").encode()

    def test_each_form_gives_the_same_graphs(self):
        run = self.unpack()
        self.peakfuzz("export", run / "capture/rank0/006-backward/post_fusion.json", "-o", "simulator.json")
        dump = next(run.glob("debug/*backward*.6/ir_post_fusion.txt"))
        for path in run / "trace.log", self.folder / "simulator.json", dump:
            clean = self.graphs(self.imported(self.write("clean", path.read_text())))
            for form, content in self.forms(path.read_text()):
                with self.subTest(file=path.name, form=form):
                    result = self.imported(self.write("größe 😀.dat", content))
                    self.assertEqual((self.graphs(result), result["warnings"]), (clean, []))
                    self.assertEqual(self.graphs(self.imported("-", stdin=content)), clean)

    def test_the_lines_of_two_ranks_may_alternate(self):
        text = (self.unpack("2.9.1") / "trace.log").read_text()
        both = (f"[rank{r}]:{line}\n".replace('"rank": 0', f'"rank": {r}') for line in text.splitlines() for r in "01")
        result = self.imported(self.write("both.log", "".join(both)))
        first, second = self.graphs(self.imported(self.write("one.log", text)))
        self.assertEqual(self.graphs(result), [first, first, second, second])

    def test_a_log_that_is_cut_short_gives_its_whole_graphs_and_a_warning(self):
        text = (self.unpack() / "trace.log").read_text()
        whole = self.graphs(self.imported(self.write("whole.log", text)))
        fourth = [match.end() for match in re.finditer('_fused"', text)][3]
        before = text.rindex("\nV", 0, fourth)
        cuts = {
            "in a graph": text[: fourth + 400].encode(),
            "at the end of a line of a graph": text[: text.index("\n", fourth + 400) + 1].encode(),
            "in a record": text[:fourth].encode(),
            "at the end of a line of something else": text[: text.rindex("\n", 0, before - 200) + 1].encode(),
            "in a character": (text[: fourth + 400] + "é").encode()[:-1],
            "in gzip data": gzip.compress(text[: fourth + 400].encode())[:-20],
        }
        for where, content in cuts.items():
            with self.subTest(where):
                result = self.imported(self.write("cut.log", content))
                self.assertEqual(self.graphs(result), [*whole[:3], whole[-1]])
                self.assertRegex(" ".join(result["warnings"]), "^cut.log is cut short[^;]*;[^;]*$")

    def test_a_whole_log_needs_no_final_newline(self):
        text = (self.unpack() / "trace.log").read_text()
        whole = self.graphs(self.imported(self.write("whole.log", text)))
        record = 'V0102 03:04:05.678000 9 a.py:1] {"str": ["a.py", 3]}'
        for end in "", "\n" + record, "\nValidating: 100%", "\nW0102 03:04:05.678000 9 a.py:1] slow":
            result = self.imported(self.write("whole.log", text.rstrip() + end))
            self.assertEqual((self.graphs(result), result["warnings"]), (whole, []), end)
        for length in 1, 8, 25, 33, len(record) - 1:
            self.assertIn("cut short", self.imported(self.write("cut.log", text + record[:length]))["warnings"][0])

    def test_a_dump_that_is_cut_short_is_no_graph(self):
        text = next(self.unpack().glob("debug/*backward*.1/ir_pre_fusion.txt")).read_text()
        for end in text.index("op5.met_dependencies"), text.index("\nop5: "):
            self.refused("import", self.write("cut.txt", text[:end]), "--out", "o", naming=["line", "cut short"])

    def test_a_damaged_graph_is_named_and_costs_no_other(self):
        text = (self.unpack() / "trace.log").read_text()
        log = self.write("bad.log", text.replace('"size_free": 1024', '"size_free": 10.24', 1))
        result = self.imported(log, expect=BAD_INPUT)
        line = text.count("\n", 0, text.index('_fused"')) + 1
        self.assertEqual(result["errors"], [f"bad.log:{line}: buffers[0]: size_free must be a whole number, not 10.24"])
        self.assertEqual(len(result["graphs"]), 7)

    def test_what_is_ambiguous_names_its_line(self):
        text = next(self.unpack().glob("debug/*forward*.0/ir_pre_fusion.txt")).read_text()
        for old, new, cause in [
            ("torch.float32", "torch.mystery", "mystery"),
            ("size=[16, 16]", "size=[16, 1.5]", "not a whole number"),
            ("size=[16, 16]", "size=[16, 16//0]", "not a whole number"),
            ("size=[16, 16]", "size=[16, Wild(3)]", "cannot read"),
            ("size=[16, 16]", f"size=[{2**40}, {2**40}]", "2^62"),
            ("size=[16, 16]", f"size=[{'(' * 10**5}]", "64 levels"),
            ("unmet_dependencies = [StarDep(name='buf0'", "unmet_dependencies = [StarDep(name='ghost'", "ghost"),
            ("op1: ", "op0: ", "repeated"),
        ]:
            with self.subTest(new[:40]):
                line = text.count("\n", 0, text.index(old)) + 1
                path = self.write("bad.txt", text.replace(old, new, 1))
                self.refused("import", path, "--out", "o", naming=[f"bad.txt: line {line}:", cause])

    def test_sizes_may_be_expressions(self):
        text = next(self.unpack().glob("debug/*forward*.0/ir_pre_fusion.txt")).read_text()
        for sizes, count in [("s0**2, (s0 + 4)//2 - 1", 75), ("Max(1, (-9) + s0), CeilToInt(s0/2)", 3), ("u0, 8", 0)]:
            path = self.write("sized.txt", text.replace("size=[16, 16]", f"size=[{sizes}]", 1))
            [found] = self.graphs(self.imported(path, "--set", "s0=5"))
            self.assertEqual(found["nodes"][0]["outputs"][0]["size"], 4 * count, sizes)


class DumpsTest(ImportTest):
    def dump(self, name):
        return (ROOT / f"tests/fixtures/dumps/{name}.txt").read_text()

    def order(self, entry):
        return [spec["name"] for spec in self.read(entry["path"])["nodes"]]

    def test_of_buffers_that_alias_each_other_only_some_are_returned(self):
        [entry] = self.imported(self.write("ir.txt", self.dump("alias_dump")))["graphs"]
        self.assertEqual(self.json("estimate", entry["path"])["peak"], 772)
        self.assertIn("output_code.py", " ".join(entry["notes"]))

    def test_a_debug_folder_with_aliases_and_subgraphs_has_the_graphs_of_the_capture(self):
        run = self.unpack("2.14.1-aliases")
        captured = [essentials(self.read(path)) for path in run.glob("capture/rank0/*/pre_fusion.json")]
        entries = self.imported(*run.glob("debug/*/ir_pre_fusion.txt"))["graphs"]
        self.assertCountEqual(
            [entry["subgraph"] for entry in entries], [None] * 4 + ["true_graph_0", "repeated_subgraph0"]
        )
        for entry in entries:
            self.assertIn(essentials(self.read(entry["path"])), captured, entry["path"])

    def test_a_fused_node_may_have_any_class(self):
        text = self.dump("mix_dropped")
        usual = self.imported(self.write("ir.txt", text.replace("FusedMixOrderReductions", "FusedSchedulerNode")))
        self.assertEqual(self.order(usual["graphs"][0])[-2:], ["op5", "op6_op7"])
        for name in "FusedMixOrderReductions", "NextYearsFusion":
            other = self.imported(self.write("ir.txt", text.replace("FusedMixOrderReductions", name)))
            self.assertEqual(self.graphs(other), self.graphs(usual))

    def test_a_node_without_its_first_line_is_not_lost_in_silence(self):
        path = self.write("ir.txt", self.dump("mix_dropped").replace("op6_op7: Fused", "???"))
        self.refused("import", path, "--out", "o", naming=["ir.txt: line", "op6_op7"])

    def test_a_branch_is_not_passed_off_as_the_model(self):
        result = self.imported(self.write("ir.txt", self.dump("subgraph_dump")))
        [entry] = result["graphs"]
        self.assertEqual((entry["path"], entry["subgraph"]), ("out1/ir-subgraph-true_graph_0.json", "true_graph_0"))
        self.assertIn("not the model", result["warnings"][0])

    def test_the_subgraphs_of_a_log_are_named_too(self):
        entries = self.imported(self.unpack("2.14.1-aliases") / "trace.log")["graphs"]
        named = {entry["subgraph"] for entry in entries if "-subgraph-" in entry["path"]}
        self.assertEqual(named, {"true_graph_0", "false_graph_0", "repeated_subgraph0"})

    def test_a_broken_guard_is_a_finding_and_the_graph_keeps_it(self):
        for fake in "True", "False":
            path = self.write("ir.txt", self.dump("guard_dump").replace("is_fake=True", f"is_fake={fake}"))
            result = self.imported(path, expect=FINDINGS)
            [edge] = result["broken_edges"]
            self.assertEqual(
                (edge["check"], edge["earlier"], edge["later"], edge["line"]), ("ordering", "op0", "op1", 3)
            )
            self.assertEqual(self.order(result["graphs"][0]), ["op0", "op1", "op2", "op3"])
            self.assertIn("buf0", self.read(edge["graph"])["nodes"][1]["after" if fake == "True" else "reads"])
        self.assertIn("op1 runs before op0", (self.folder / "out1/import.txt").read_text())

    def collectives(self, *order):
        """op2 is a collective that is chained to op1, the wait of op0."""
        needs = {"op0": "", "op1": "StarDep(name='buf0')", "op2": "WeakDep(name='buf1', is_fake=True)"}
        return self.write(
            "ir.txt",
            "".join(
                f"{op}: ExternKernelSchedulerNode({'_WaitKernel' if op == 'op1' else '_CollectiveKernel'})\n"
                f"{op}.unmet_dependencies = [{needs[op]}]\n{op}.outputs = [\n"
                f"    buf{op[2:]}.layout = FixedLayout('cpu', torch.float32, size=[8], stride=[1])\n]\n"
                for op in order
            ),
        )

    def test_a_collective_above_a_wait_stays_there_and_stays_chained(self):
        result = self.imported(self.collectives("op0", "op2", "op1"))
        self.assertEqual((self.order(result["graphs"][0]), result["broken_edges"]), (["op0", "op2", "op1"], []))
        self.assertEqual(self.graphs(result)[0]["nodes"][1]["after"], ["buf0"])

    def test_collectives_that_changed_places_are_a_hazard_and_a_broken_read_is_a_finding(self):
        [edge] = self.imported(self.collectives("op2", "op0", "op1"))["broken_edges"]
        self.assertEqual((edge["check"], edge["hazard"]), ("collective-order", True))
        [edge] = self.imported(self.collectives("op1", "op0", "op2"), expect=FINDINGS)["broken_edges"]
        self.assertEqual((edge["check"], edge["hazard"]), ("dependency", False))

    def test_edges_that_no_order_keeps_are_refused(self):
        text = self.dump("guard_dump").replace(
            "op0.unmet_dependencies = [", "op0.unmet_dependencies = [StarDep('buf3')"
        )
        self.refused("import", self.write("ir.txt", text), "--out", "o", naming=["ir.txt: line 3", "cycle"])


class DriftTest(ImportTest):
    def test_it_is_reported_without_pytorch_and_its_graph_is_the_captured_one(self):
        run = self.unpack()
        tlparse = self.write(
            f"{RAISE}_ITERATIVE_RECOMPUTE_ERROR_7.txt", (run / "stdout.txt").read_text().split(":\n", 1)[1]
        )
        for path in run / "trace.log", run / "stdout.txt", tlparse:
            [drift] = self.imported(path)["drifts"]
            self.assertEqual((drift["method"], drift["headline"], drift["finding"]), (RAISE, DRIFT, None))
            self.assertIn("--python", drift["outcome"])
            self.assertRegex((self.folder / drift["report"]).read_text(), "op1 +1024 / 1024 +17408 / 17408 .*differs")
            truth = self.read(run / "capture/rank0/001-backward/post_fusion.json")
            self.assertEqual(essentials(self.read(drift["graph"])), essentials(truth))
            order = self.read(run / "capture/rank0/001-backward/compile.json")["passes"][0]["order"]
            self.assertEqual([spec["name"] for spec in self.read(drift["graph"])["nodes"]], order)

    def test_it_is_minimized_on_a_pytorch(self):
        [drift] = self.imported(self.unpack() / "trace.log", "--python", torch_python("2.14.1"))["drifts"]
        finding = self.read(drift["finding"], "finding.json")
        self.assertEqual((finding["method"], finding["check"]), (RAISE, "drift"))
        self.assertLessEqual(finding["nodes"], 3)
        self.peakfuzz("replay", drift["finding"], expect=FINDINGS)

    def test_a_pytorch_that_was_asked_for_must_run(self):
        result = self.imported(self.unpack() / "trace.log", "--python", "./absent", expect=CANNOT_RUN)
        self.assertEqual(len(result["graphs"]), 8)

    def test_a_printed_one_needs_no_final_newline(self):
        text = (self.unpack() / "stdout.txt").read_text()
        whole = text[: text.index("\n", text.rindex("ESTM_cur_mem:"))]
        self.assertTrue(self.imported(self.write("whole.txt", whole))["drifts"][0]["graph"])
        self.assertIsNone(self.imported(self.write("cut.txt", whole[:-2]))["drifts"][0]["graph"])

    def test_without_its_nodes_it_is_still_reported(self):
        text = (self.unpack() / "stdout.txt").read_text()
        [drift] = self.imported(self.write("cut.txt", text[: text.index("SNODE[3]")]))["drifts"]
        self.assertEqual((drift["headline"], drift["graph"]), (DRIFT, None))
        self.assertIn("cut short", drift["outcome"])


class ExportTest(ImportTest):
    def test_it_writes_what_pytorch_writes(self):
        def normal(document):
            sets = ("deps", "unmet_deps")
            buffers = {entry["name"]: entry | {key: set(entry[key]) for key in sets} for entry in document["buffers"]}
            return document["nodes"], buffers

        run = self.unpack()
        payloads = re.findall(r'_fused".*\n((?:\t.*\n)+)', (run / "trace.log").read_text())
        for payload, path in zip(payloads, sorted(run.glob("capture/rank0/*/post_fusion.json")), strict=True):
            self.assertEqual(normal(self.json("export", path)), normal(json.loads(payload)), path)

    def test_a_round_trip_keeps_the_timeline(self):
        paths = [self.write("silent.json", graph(node("A", size=8), node("B", "a", outputs=[]), node("C")))]
        for seed in range(25):
            paths.append(f"{seed}.json")
            self.peakfuzz("generate", "--seed", seed, "--nodes", 30, "-o", paths[-1])
        for path in paths:
            [back] = self.imported("-", stdin=self.peakfuzz("export", path).stdout.encode())["graphs"]
            self.assertEqual(self.timeline(back["path"]), self.timeline(path), path)

    def test_it_says_what_is_lost(self):
        self.assertIn("mutations, node kinds, running times", self.peakfuzz("export", self.write("g", EXAMPLE)).stderr)

    def test_bad_simulator_json_is_named(self):
        good = self.json("export", self.write("g.json", EXAMPLE))
        for change, words in [
            ({"buffers": good["buffers"][:-1]}, ["op2", "b2"]),
            ({"buffers": good["buffers"][1:]}, ["unknown", '"x"']),
            ({"buffers": good["buffers"] * 2}, ["twice"]),
            ({"nodes": good["nodes"][:-1]}, ["b2", "no node"]),
            ({"nodes": good["nodes"][::-1]}, ["topological"]),
            ({"nodes": None}, ["nodes"]),
        ]:
            self.refused("import", self.write("bad.json", good | change), "--out", "o", naming=["bad.json", *words])
