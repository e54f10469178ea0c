"""The usual forms of UTF-8 are read alike, and bad input gets one message that says where it is."""

import gzip
import json

from support import EXAMPLE, EXAMPLE_ESTIMATE, CommandTest, graph, node


class EncodingTest(CommandTest):
    def test_every_form_of_utf_8_gives_the_same_result(self):
        name = "größe-😀"
        text = json.dumps(EXAMPLE, indent=1).replace("op1", name)
        forms = {
            "UTF-8": text.encode(),
            "UTF-8 with a BOM": text.encode("utf-8-sig"),
            "CRLF": text.replace("\n", "\r\n").encode(),
            "escapes": json.dumps(json.loads(text)).encode(),
            "gzip": gzip.compress(text.encode()),
            "gzip in two members": gzip.compress(text[:9].encode()) + gzip.compress(text[9:].encode()),
        }
        for form, content in forms.items():
            with self.subTest(form):
                self.assertEqual(self.json("estimate", self.write("g.json", content)), EXAMPLE_ESTIMATE)
                order = self.json("reorder", "-", "--method", "bfs", stdin=content)["order"]
                self.assertEqual(order, ["op0", name, "op2"])

    def test_utf_16_is_refused_by_name(self):
        text = json.dumps(EXAMPLE)
        forms = [(mark + text).encode(codec) for mark in ("", "\ufeff") for codec in ("utf-16-le", "utf-16-be")]
        for content in (*forms, gzip.compress(forms[-1])):
            for command in (["estimate"], ["check"], ["import", "--out", "o"]):
                self.refused(*command, self.write("g.json", content), naming=["g.json", "UTF-16", "UTF-8"])

    def test_unknown_fields_are_ignored(self):
        case = EXAMPLE | {"later": {"a": [1]}, "nodes": [spec | {"colour": None} for spec in EXAMPLE["nodes"]]}
        self.assertEqual(self.json("estimate", self.write("g.json", case)), EXAMPLE_ESTIMATE)

    def test_sizes_are_exact_up_to_the_limit(self):
        case = graph(node("A", size=2**62 - 1), node("B", "a"))
        self.assertEqual(self.json("estimate", self.write("g.json", case))["timeline"][0], [2**62 - 1] * 2)


class BadGraphTest(CommandTest):
    def bad(self, content, *words):
        path = self.write("bad.json", content)
        self.refused("check", path, "--json", naming=[path, *words])
        return self.refused("estimate", path, naming=[path, *words])

    def test_cycle(self):
        message = self.bad(graph(node("A", "c"), node("B", "a"), node("C", "b"), node("D")), "cycle", "reads")
        self.assertRegex(message, r"cycle.*A.*C.*B.*A")
        self.assertNotIn("D", message)

    def test_cycle_through_an_after_edge(self):
        self.bad(graph(node("A", after=["b"]), node("B", "a")), "cycle", '"A"', "after")

    def test_repeated_node_name(self):
        self.bad(graph(node("A"), node("A", outputs=[])), '"A"', "name", "repeated")

    def test_repeated_buffer_name(self):
        self.bad(graph(node("A"), node("B", outputs=[{"name": "a"}])), '"B"', "outputs", '"a"', "repeated")

    def test_buffer_named_like_an_input(self):
        self.bad(graph(node("A"), inputs=[{"name": "a"}]), '"a"', "repeated")

    def test_unknown_name(self):
        self.bad(graph(node("A", "ghost")), '"A"', "reads", '"ghost"')
        self.bad(graph(node("A", after=["ghost"])), '"A"', "after", '"ghost"')
        self.bad(graph(node("A", outputs=[{"name": "a", "mutates": "ghost"}])), '"A"', "mutates", '"ghost"')
        self.bad(graph(node("A"), outputs=["ghost"]), "outputs", '"ghost"')

    def test_not_topological(self):
        self.assertNotIn("cycle", self.bad(graph(node("A", "b"), node("B")), '"A"', '"B"', "reads", "topological"))

    def test_negative_size(self):
        self.bad(graph(node("A", size=-1)), '"A"', "size", "negative")
        self.bad(graph(inputs=[{"name": "x", "size": -1}]), '"x"', "size", "negative")

    def test_sizes_that_overflow(self):
        self.bad(graph(node("A", size=2**62), node("B")), '"B"', "size", "2^62")
        self.bad(graph(node("A", size=2**64)), '"A"', "size")

    def test_wrong_type(self):
        self.bad(graph(node("A", size="big")), '"A"', "size")
        self.bad(graph(node("A", size=1.5)), '"A"', "size")
        self.bad(graph(node("A", kind="matmul")), '"A"', "kind", "matmul")
        self.bad(graph({"reads": []}), "nodes[0]", "name")

    def test_member_of_something_that_is_no_tuple(self):
        self.bad(graph(node("A"), node("B", "a", outputs=[{"name": "b", "member_of": "a"}])), '"B"', "member_of")

    def test_a_newer_version_is_named_before_anything_that_it_explains(self):
        self.bad({"nodes": [node("A", kind="teleport")], "format": "peakfuzz.graph", "version": 99}, "version", "99")

    def test_another_format(self):
        self.bad(graph(format="other.thing"), "format")

    def test_nesting_past_the_limit(self):
        self.bad(json.dumps(graph(extra="HERE")).replace('"HERE"', "[" * 100_000 + "]" * 100_000), "64")

    def test_damaged_files(self):
        text = json.dumps(EXAMPLE).encode()
        for content in (b"", text[:-20], text + b"]", gzip.compress(text)[:-20], text.replace(b"op1", b"\xff")):
            with self.subTest(content[-30:]):
                self.bad(content)

    def test_missing_file(self):
        self.refused("estimate", "absent.json", naming=["absent.json"])


class BadUsageTest(CommandTest):
    def test_a_bad_value_is_named(self):
        for flag, value in [
            ("--time", "soon"),
            ("--runs", "0"),
            ("--runs", "many"),
            ("--nodes", "9..2"),
            ("--jobs", "0"),
            ("--seed", "x"),
            ("--shard", "5/4"),
            ("--engine", "steam"),
            ("--suite", "nosuch"),
            ("--family", "nosuch"),
            ("--method", "nosuch"),
            ("--plant", "nosuch"),
            ("--target", "nosuch"),
            ("--fail-on", "nosuch"),
            ("--known", "absent.json"),
            ("--patch", "absent.py"),
        ]:
            with self.subTest(flag=flag, value=value):
                self.refused("fuzz", flag, value, naming=[value.partition("/")[0]])

    def test_a_bad_setting_is_named(self):
        self.refused("fuzz", "--set", "nosuch=1", naming=["nosuch"])
        budget = "reorder_iterative_peak_memory_budget"
        self.refused("fuzz", "--set", f"{budget}=plenty", naming=[budget])

    def test_unknown_flag_or_command(self):
        self.refused("fuzz", "--nosuch", naming=["--nosuch"])
        self.refused("nosuch", naming=["nosuch"])
        self.refused("list", "nosuch", naming=["nosuch"])

    def test_missing_argument(self):
        path = self.write("g.json", EXAMPLE)
        self.refused("estimate", naming=["GRAPH"])
        self.refused("reorder", path, naming=["--method"])
        self.refused("minimize", path, naming=["-o"])

    def test_an_output_folder_that_is_a_file(self):
        self.refused("fuzz", "--runs", 1, "--out", self.write("taken", "x"), naming=["taken"])
