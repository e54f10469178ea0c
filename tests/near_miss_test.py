"""A misspelt field or setting is named, since its default would give another case and a green check."""

import copy

from support import EXAMPLE, ROOT, CommandTest, graph

V1 = ROOT / "tests/fixtures/v1"


def renamed(document, *path, to):
    document = copy.deepcopy(document)
    holder = document
    for step in path[:-1]:
        holder = holder[step]
    holder[to] = holder.pop(path[-1])
    return document


class NearMissTest(CommandTest):
    def assert_named(self, document, *path, to, command=("check",)):
        name = self.write("file.json", renamed(document, *path, to=to))
        self.refused(*command, name, naming=[name, f'"{to}"', f'did you mean "{path[-1]}"'])

    def test_in_a_graph(self):
        for word in ("bytes", "Size", "szie", "sizes", "size "):
            self.assert_named(EXAMPLE, "nodes", 2, "outputs", 0, "size", to=word, command=["estimate"])
        self.assert_named(EXAMPLE, "nodes", 2, "reads", to="inputs")
        self.assert_named(EXAMPLE, "nodes", 0, "runtime_ns", to="runtimeNs")
        self.assert_named(EXAMPLE, "nodes", 1, "outputs", 0, "mutates", to="mutate")
        self.assert_named(EXAMPLE, "inputs", 0, "freeable", to="freable")
        self.assert_named(EXAMPLE, "outputs", to="output")

    def test_a_field_at_the_wrong_level(self):
        for field in {"size": 8}, {"mutates": "x"}:
            case = graph({"name": "a", "outputs": [{"name": "b"}], **field}, inputs=[{"name": "x", "size": 1}])
            self.refused("estimate", self.write("g.json", case), naming=['node "a"', *field, "outputs"])
        case = graph({"name": "a", "outputs": [{"name": "b", "size": 1, "reads": ["x"]}]})
        self.refused("estimate", self.write("g.json", case), naming=["outputs[0]", "reads", "its node"])

    def test_in_settings(self):
        real = "sink_iterative_peak_memory_budget"
        for word in (real[:-1], "sink_waits_iterative_peak_memory_budget", "sink_peak_memory_budget", f"config.{real}"):
            self.assert_named(EXAMPLE | {"settings": {real: 0}}, "settings", real, to=word)
        self.refused("check", self.write("g.json", EXAMPLE | {real: 0}), naming=[real, "outside"])
        program = self.read(V1, "program.json") | {"settings": {"graph_partition": True}}
        self.assert_named(program, "settings", "graph_partition", to="graph_partitions")

    def test_in_the_other_suites(self):
        self.assert_named(self.read(V1, "program.json"), "outputs", to="ouputs")
        self.assert_named(self.read(V1, "edits.json"), "rounds", to="round")

    def test_in_a_known_file(self):
        command = ("fuzz", "--runs", 1, "--known")
        self.assert_named(self.read(V1, "known.json"), "entries", 0, "conditions", to="condition", command=command)
        slips = ("suite", "schedual", "schedule"), ("suite", "schedule.", "schedule")
        for field, word, real in (*slips, ("check", "estimates", "estimate"), ("method", "raise_comm", "raise_comms")):
            known = self.read(V1, "known.json")
            known["entries"][0][field] = word
            self.refused(*command, self.write("k.json", known), naming=[f"entries[0].{field}", f'mean "{real}"'])

    def test_the_owners_own_fields_still_pass(self):
        node = {
            "name": "a",
            "owner": "me",
            "inputs": ["y"],
            "reads": [],
            "outputs": [{"name": "b", "size": 8, "bytes": 1}],
        }
        case = graph(node, comment="mine", settings={"my_workers_knob": 1})
        self.assertEqual(self.json("estimate", self.write("g.json", case))["peak"], 8)
