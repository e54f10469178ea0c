"""Names stay text wherever they go: in JSON, on a terminal, in a path and in a command."""

from support import FINDINGS, CommandTest, graph, python_command

NAMES = [
    *('"quoted" \\', "two\nlines", "\x1b[31mred", "nul\0", "{} {0} %s %n", "<script>", "'''", "é\u202e😀"),
    *("../../escaped", "$(touch ran); `touch ran`"),
]


def hostile_chain():
    nodes = [
        {"name": name, "reads": NAMES[:at][-1:], "outputs": [{"name": name, "size": at}]}
        for at, name in enumerate(NAMES)
    ]
    return graph(*nodes, name=NAMES[2], outputs=NAMES[-1:])


class HostileNameTest(CommandTest):
    def assert_harmless(self, text):
        self.assertNotRegex(text, "[\x00-\x08\x0b-\x1f]")
        self.assertEqual(list(self.folder.rglob("ran")), [])

    def test_they_come_back_unchanged_in_json(self):
        path = self.write("g.json", hostile_chain())
        self.assertEqual(self.json("reorder", path, "--method", "dfs")["order"], NAMES)
        worker = "exec:" + python_command("worker.py")
        self.assertEqual(self.json("reorder", path, "--method", "swap", "--target", worker)["order"], NAMES)

    def test_they_cannot_drive_a_terminal(self):
        path = self.write("g.json", hostile_chain())
        self.assert_harmless(self.peakfuzz("estimate", path).stdout)
        self.assert_harmless(self.peakfuzz("reorder", path, "--method", "dfs").stdout)
        result = self.peakfuzz("replay", path, "--plant", "outputs-freed", expect=FINDINGS)
        self.assert_harmless(result.stdout + result.stderr)

    def test_a_message_stays_on_one_line(self):
        for name in NAMES:
            path = self.write("g.json", graph({"name": name, "reads": [name]}))
            self.assert_harmless(self.refused("estimate", path, naming=["reads"]))

    def test_a_finding_keeps_the_original_names(self):
        summary = self.json("check", self.write("g.json", hostile_chain()), "--plant", "outputs-freed", expect=FINDINGS)
        original = self.read(summary["findings"][0]["path"], "original.json")
        self.assertEqual([spec["name"] for spec in original["nodes"]], NAMES)

    def test_a_method_name_cannot_leave_the_output_folder(self):
        path = self.write("g.json", graph({"name": "A", "kind": "gemm"}))
        out = self.folder / "a/b/out"
        worker = "exec:" + python_command("worker.py", "--on-gemm", "error", "--name", "../../$(touch ran)\x1b[31m")
        result = self.peakfuzz("check", path, "--target", worker, "--out", out, expect=FINDINGS)
        (report,) = self.folder.rglob("report.txt")
        self.assertEqual(report.parent.parent, out)
        self.assert_harmless(result.stdout + result.stderr + report.read_text())
        self.peakfuzz("replay", report.parent, expect=FINDINGS)

    def test_a_path_reaches_a_test_command_as_one_argument(self):
        odd = self.folder / "it's $(touch ran)"
        odd.mkdir()
        self.environment["TMPDIR"] = str(odd)
        result = self.peakfuzz("minimize", self.write("g.json", hostile_chain()), "--test", "test -f", "-o", "s.json")
        self.assert_harmless(result.stderr)
