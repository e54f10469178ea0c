"""Files of format version 1 keep opening. Never regenerate the fixtures: they stand for what users have stored."""

from support import FINDINGS, ROOT, CommandTest, kinds, torch_python

V1 = ROOT / "tests/fixtures/v1"
FAULT = ("raise_comms", "dependency")


class Version1Test(CommandTest):
    def test_a_graph_with_every_field(self):
        timeline = [[13, 12], [12, 12], [12, 12], [28, 28], [28, 24], [120, 112], [240, 192]]
        self.assertEqual(self.json("estimate", V1 / "graph.json"), {"peak": 240, "timeline": timeline})
        self.assertEqual(self.json("check", V1 / "graph.json")["findings"], [])

    def test_a_finding(self):
        self.assertEqual(kinds(self.json("replay", V1 / "finding", expect=FINDINGS)["findings"]), {FAULT})
        self.peakfuzz("replay", V1 / "finding", "--target", "native")
        self.assertEqual(self.json("minimize", V1 / "finding", "-o", "small.json")["nodes"], 2)

    def test_a_known_entry_whose_symptom_was_renamed_matches_its_own_case(self):
        case = self.write("case.json", self.read(V1, "known.json")["entries"][0]["case"])
        flags = ("--method", "raise_comms", "--plant", "third-read-ignored", "--known", V1 / "known.json")
        self.assertEqual([finding["known"] for finding in self.json("check", case, *flags)["findings"]], [True])

    def test_a_known_file(self):
        flags = ("check", V1 / "finding", "--method", "raise_comms", "--known", V1 / "known.json")
        summary = self.json(*flags, "--plant", "third-read-ignored")
        self.assertIn(FAULT, kinds(finding for finding in summary["findings"] if finding["known"]))
        self.assertEqual(len(self.json(*flags)["stale_known"]), len(self.read(V1, "known.json")["entries"]))

    def test_a_saved_compile_as_a_pickle_and_as_json(self):
        for name in ("pickled-compile", "saved-compile"):
            verdict = self.json("confirm", V1 / name, "--python", torch_python("2.14.1"), "--trust")
            self.assertIn("compiles again, to the same order as before", verdict["why"])
