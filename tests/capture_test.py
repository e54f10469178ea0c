"""`capture` on real compiles, and the commands that take its folders."""

import json
import shutil
import signal
import subprocess
import sys

from support import BAD_INPUT, CANNOT_RUN, FINDINGS, PROGRAMS, RAISE, ROOT, SINK, CommandTest, of_check, torch_python

TRAIN = PROGRAMS / "train.py"
CAPTURE = ROOT / "tests/fixtures/v1/capture"


class RealCompileTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment |= {"CXX": "clang++", "TORCHINDUCTOR_COMPILE_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        self.environment["TORCHINDUCTOR_CACHE_DIR"] = str(self.folder / "cache")

    def train(self, release, *models):
        return [torch_python(release), TRAIN, "--no-kernels", *models]

    def test_our_orders_are_those_that_the_compile_chose(self):
        for release in "2.14.1", "2.9.1":
            command = self.train(release, "transformer", "sharded")
            graphs = self.json_before(["capture", "--out", release], command)["graphs"]
            self.assertEqual([entry["phase"] for entry in graphs], ["forward", "backward"] * 2)
            moved = 0
            for entry in graphs:
                graph, facts = self.read(entry["path"]), self.read(entry["folder"], "compile.json")
                self.assertEqual((facts["versions"]["torch"], facts["problems"]), (release, []))
                self.assertEqual(facts["passes"][-1]["order"], facts["order"])
                self.assertGreaterEqual(
                    len(self.read(entry["folder"], "pre_fusion.json")["nodes"]), len(graph["nodes"])
                )
                for done in facts["passes"]:
                    with self.subTest(graph=entry["path"], method=done["method"]):
                        self.assert_same_order(release, graph, done)
                    named = {spec["name"]: spec for spec in graph["nodes"]}
                    moved += done["order"] != list(named)
                    graph["nodes"] = [named[name] for name in done["order"]]
            self.assertGreaterEqual(moved, 2)
            self.assertIn(f"{RAISE}+{SINK}", [done["method"] for done in facts["passes"]])
            for entry in graphs[:2]:
                self.assert_origins(self.read(entry["path"]))

    def assert_same_order(self, release, graph, done):
        made = set()
        # Drop the `after` edges that point forward. An earlier pass may have lifted a collective past one.
        for spec in graph["nodes"]:
            spec["after"] = [name for name in spec.get("after", []) if name in made]
            made |= {output["name"] for output in spec["outputs"]}
        ours = self.json("reorder", self.write("g.json", graph), "--method", done["method"])["order"]
        self.assertEqual(ours, done["order"])

    def assert_origins(self, graph):
        line = TRAIN.read_text().splitlines().index("        return x + self.mlp(x)") + 1
        origins = [spec["origin"] for spec in graph["nodes"]]
        last = next(origin for origin in origins if origin.get("module") == "1.mlp.2" and "mm" in origin["op"])
        self.assertEqual((last["source"], last["code"]), (f"{TRAIN}:{line}", "return x + self.mlp(x)"))

    def json_before(self, arguments, command):
        return json.loads(self.peakfuzz(*arguments, "--json", "--", *command).stdout)

    def test_confirm_finds_the_drift_in_the_saved_compile(self):
        self.peakfuzz("capture", "--out", "c", "--save-compile", "--", *self.train("2.14.1", "drifting"))
        verdict = self.json("confirm", "c", "--python", torch_python("2.14.1"), expect=FINDINGS)
        forward, backward = verdict["compiles"]
        self.assertEqual((verdict["confirmed"], forward["confirmed"], backward["confirmed"]), (True, False, True))
        self.assertIn("the same order as before", forward["why"])
        self.assertRegex(verdict["why"], r"op1 passes op0.* tracks \(1024, 1024\) B at op1 .* \(17408, 17408\)")
        self.assertIn(
            "all_gather_into_tensor (train.py:", (self.folder / backward["finding"] / "report.txt").read_text()
        )

        # The first release saved a pickle. Loading this one would make a folder.
        for saved in (self.folder / "c").glob("*/*/fx_graph.json"):
            saved.rename(saved.with_suffix(".pickle")).write_bytes(
                b"cos\nmkdir\n(V%s\ntR." % bytes(self.folder / "ran")
            )
        safely = ("--target", "torch", "--python", torch_python("2.14.1"))
        for path in ("c", backward["finding"]):
            self.refused("confirm", path, *safely, naming=["fx_graph.pickle", "--trust"])
        self.assertFalse((self.folder / "ran").exists())
        self.peakfuzz("confirm", forward["folder"], *safely, "--trust", expect=CANNOT_RUN)
        self.assertTrue((self.folder / "ran").exists())

    def test_warm_caches_hide_no_graph_and_the_result_stays(self):
        command = self.train("2.14.1", "products")
        plain = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=True).stdout
        self.assertTrue(list(self.folder.glob("cache/fxgraph/*")) and list(self.folder.glob("cache/aotautograd/*")))
        result = self.peakfuzz("capture", "--out", "größe; x", "--save-compile", "--", *command)
        self.assertEqual(result.stdout, plain)
        self.assertIn("captured 2 graphs", result.stderr)
        saved = {path.name for path in (self.folder / "größe; x/rank0/001-backward").iterdir()}
        self.assertEqual(
            saved - {"pre_fusion.json", "post_fusion.json", "compile.json"},
            {"fx_graph.json", "fx_graph.txt", "output_code.py", "signature.txt"},
        )


class CommandLineTest(CommandTest):
    def capture(self, code, *arguments, **options):
        return self.peakfuzz("capture", "--out", "o", "--", sys.executable, "-c", code, *arguments, **options)

    def test_the_command_keeps_its_arguments_streams_and_exit_code(self):
        words = ["[1,2]", "", "--json", "--", "a b", "--help"]
        result = self.capture("import sys; print(sys.argv[1:], input()); sys.exit(42)", *words, stdin=b"hi", expect=42)
        self.assertEqual(result.stdout, f"{words} hi\n")
        self.assertIn("NO GRAPH WAS CAPTURED", result.stderr)

    def test_a_death_by_signal_is_passed_on_and_leaves_nothing(self):
        self.capture("import os; os.kill(os.getpid(), 15)", expect=-signal.SIGTERM)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_a_signal_reaches_the_command(self):
        code = "import signal, sys, time; signal.signal(15, lambda *_: sys.exit(7)); print('up', flush=True)"
        code += "; time.sleep(1000)"
        with self.running("capture", "--out", "o", "--", sys.executable, "-c", code) as process:
            self.wait_until(lambda: (self.folder / "stdout").read_text(), "the command is up")
            process.terminate()
            self.assertEqual(process.wait(), 7)

    def test_the_users_own_sitecustomize_and_path_still_count(self):
        (self.folder / "site").mkdir()
        self.write("site/sitecustomize.py", "GREETING = 'mine'")
        self.environment["PYTHONPATH"] = str(self.folder / "site")
        code = "import sys, sitecustomize; print(sitecustomize.GREETING, sys.path, sorted(sys.modules))"
        plain = subprocess.check_output([sys.executable, "-c", code], env=self.environment, text=True)
        self.assertEqual(self.capture(code).stdout, plain)

    def test_bad_usage(self):
        self.refused("capture", "--out", "o", naming=["COMMAND"])
        self.refused("capture", "--", "true", naming=["--out"])
        self.refused("capture", "--out", self.write("taken", "x"), "--", "true", naming=["taken"])
        self.refused("capture", "--out", "o", "--", "./absent", naming=["absent"], expect=CANNOT_RUN)


class CapturedFolderTest(CommandTest):
    """In the fixture, rank 0 has the room to start its three all-gathers early, and does so in reverse."""

    def setUp(self):
        super().setUp()
        shutil.copytree(CAPTURE, self.folder / "c")

    def check(self, *arguments, expect=0):
        return self.json("check", *arguments, "--method", "lpmf", expect=expect)

    def issue(self, rank, *calls, graph="000-inference", **facts):
        """Gives the rank these collectives, each (group, number) or (group, number, bytes), and awaited at once."""
        shutil.copytree(CAPTURE / "rank0/000-inference", self.folder / f"c/rank{rank}/{graph}", dirs_exist_ok=True)
        path = f"c/rank{rank}/{graph}/compile.json"
        entries = [
            {"node": f"op{step}", "group": group, "op": "all_reduce", "number": number, "step": 2 * step}
            | {"awaited_at": 2 * step + 1, "bytes": size[0] if size else 8}
            for step, (group, number, *size) in enumerate(calls)
        ]
        groups = {"a": [0, 1], "b": [0, 1]}
        self.write(path, self.read(path) | {"rank": rank, "collectives": entries, "groups": groups} | facts)

    def difference(self):
        [finding] = self.check("c", "--ranks", expect=FINDINGS)["findings"]
        return finding["headline"]

    def test_other_json_does_not_trip_check(self):
        for name, content in [("a", {"lr": 1}), ("b", '{"loss": NaN}'), ("c", "{}\n{}"), ("d", [1])]:
            self.write(f"c/{name}.json", content)
        result = self.peakfuzz("check", "c", "--method", "lpmf", expect=FINDINGS)
        self.assertIn("Ran 2 cases", result.stdout)
        self.assertIn("rank-divergence in compile", result.stdout)
        self.assertIn("no graph before fusion", result.stdout)
        self.assertIn("Passed over 4 JSON files", result.stderr)

    def test_a_damaged_graph_does(self):
        path = self.folder / "c/rank1/000-inference/post_fusion.json"
        path.write_text(path.read_text()[:-200])
        self.refused("check", "c", naming=["rank1/000-inference/post_fusion.json"])

    def test_a_newer_capture_is_refused_by_name(self):
        self.issue(0, version=2)
        self.refused("check", "c", "--ranks", naming=["compile.json", "version 2"])

    def test_the_first_collective_at_which_the_ranks_differ_is_named(self):
        for arguments in ["c", "--ranks"], ["--ranks", "c"], ["c", "--ranks", 2]:
            [finding] = of_check(self.check(*arguments, expect=FINDINGS), "rank-divergence")
            self.assertRegex(
                finding["headline"],
                r"^At collective 1 of group 0, rank 0 issues all_gather_into_tensor #3 of 256 B "
                r"\(op2, 2 at train.py:\d+\), but rank 1 issues all_gather_into_tensor #1 ",
            )
        self.assertIn("Rank 1, in c/rank1/000-inference", (self.folder / finding["path"] / "report.txt").read_text())
        self.peakfuzz("replay", finding["path"], expect=FINDINGS)
        self.peakfuzz("report", "peakfuzz-out")
        self.check("c", "--ranks", "--write-known", "known.json", expect=FINDINGS)
        self.check("c", "--ranks", "--known", "known.json")
        self.issue(0, ("a", 1))
        self.issue(1, ("a", 1))
        self.peakfuzz("replay", finding["path"])

    def test_ranks_that_agree_pass(self):
        self.issue(0, ("a", 2), ("a", 1, None), ("mine", 1))
        self.issue(1, ("a", 2), ("a", 1, 64))
        self.issue(1, graph="001-inference", frame=5)
        self.assertEqual(self.check("c", "--ranks")["counts"]["checks"]["rank-divergence"], 1)

    def test_other_ways_to_differ(self):
        self.issue(0, ("a", 1), ("b", 1))
        for calls, words in [
            ([("a", 1)], "of group b, rank 0 issues all_reduce #1 of 8 B (op1), but rank 1 issues no more"),
            ([], "but rank 1 issues no more"),
            ([("a", 1, 16), ("b", 1)], "rank 1 issues all_reduce #1 of 16 B"),
            ([("b", 1), ("a", 1)], "deadlock"),
        ]:
            self.issue(1, *calls)
            self.assertIn(words, self.difference())

    def test_a_graph_break_on_one_rank_is_no_difference(self):
        self.issue(0, ("a", 1), ("a", 2))
        self.issue(1, ("a", 1))
        self.issue(1, ("a", 1), graph="001-inference", frame=1)
        summary = self.check("c", "--ranks")
        self.assertEqual((summary["hazards"], summary["counts"]["checks"]["rank-divergence"]), ([], 1))
        self.issue(0, ("a", 2), ("a", 1))
        self.assertEqual([hazard["check"] for hazard in self.check("c", "--ranks")["hazards"]], ["rank-divergence"])

    def test_confirm_needs_a_saved_compile(self):
        self.refused("confirm", "c", naming=["--save-compile"])

    def test_ranks_needs_two_of_them(self):
        self.assertIn("more than one", self.peakfuzz("check", "c/rank0", "--ranks", expect=BAD_INPUT).stderr)

    def test_fuzz_stays_near_the_model_and_leaves_its_folder_alone(self):
        large = self.json("generate", "--nodes", 300, "--seed", 1)
        for spec in large["nodes"]:
            spec["origin"] = {"module": "my.layer"}
        for rank in "01":
            self.write(f"c/rank{rank}/000-inference/post_fusion.json", large)
        self.write("c/rank0/000-inference/fx_graph.pickle", b"\0\0\x80")
        before = sorted(self.folder.glob("c/**/*"))
        summary = self.fuzz("--corpus", "c", "--corpus", "kept", "--nodes", 20, runs=300, expect=0)
        self.assertEqual((summary["cases"], sorted(self.folder.glob("c/**/*"))), (300, before))
        kept = [self.read(path) for path in self.folder.glob("kept/*.json")]
        self.assertGreater(len(kept), 20)
        for case in kept:
            self.assertLessEqual(len(case["nodes"]), 20)
            self.assertIn({"module": "my.layer"}, [spec.get("origin") for spec in case["nodes"]])

    def test_fuzz_finds_a_fault_near_the_model(self):
        arguments = ["--corpus", "c", "--plant", "last-user-stale", "--method", SINK]
        self.assertTrue(of_check(self.fuzz(*arguments, runs=2000), "drift"))
