"""Each limit on a file is refused by name, in 2 GiB of address space."""

import gzip
import json
import resource

from support import BAD_INPUT, CommandTest, graph, node

GIB = 2**30
READERS = [["estimate"], ["import", "--out", "o"]]


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 * GIB, 2 * GIB))


class LimitsTest(CommandTest):
    def past(self, limit, path, commands=READERS, **options):
        for command in commands:
            result = self.peakfuzz(*command, path, expect=BAD_INPUT, preexec_fn=cap_memory, **options)
            self.assertIn(limit, result.stderr)

    def test_a_large_file(self):
        with open(self.folder / "large.json", "wb") as sparse:
            sparse.truncate(GIB + 1)
        self.past("limit of 1 GiB", "large.json", [*READERS, ["check"], ["export"]])

    def test_a_gzip_bomb(self):
        self.past("limit of 1 GiB", self.write("bomb.json", gzip.compress(b" " * 2**24) * 1000))

    def test_endless_input(self):
        self.past("limit of 1 GiB", "/dev/zero")

    def test_too_many_nodes(self):
        nodes = "{}," * 5_000_000 + "{}"
        self.past("limit of 5 million nodes", self.write("g.json", f'{{"nodes": [{nodes}]}}'), READERS[1:])
        # The file starts with bad syntax, to show that the nodes are counted before any is parsed. The names hold
        # punctuation, which must not confuse the count.
        spec = json.dumps({"name": '"],'})
        content = json.dumps(graph("HERE")).replace('"HERE"', f"{spec}," * 5_000_000 + spec).encode()
        self.past("limit of 5 million nodes", "-", READERS[:1], stdin=content.replace(b"{", b"{!", 1))

    def test_deep_nesting(self):
        self.past("limit of 64 levels", self.write("deep.json", '{"nodes": [], "x": ' + "[" * 10**7))

    def test_large_sizes(self):
        self.past("limit of 2^62", self.write("g.json", graph(node("A", size=2**62), node("B"))))
        buffers = [{"name": name, "size": 2**61 + 1, "is_input": True} for name in "ab"]
        self.past("limit of 2^62", self.write("s.json", json.dumps({"nodes": [], "buffers": buffers})), READERS[1:])
