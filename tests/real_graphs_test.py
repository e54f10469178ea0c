"""The native methods against PyTorch's recorded answers for the graphs of real compiles."""

import gzip
import json

from support import METHODS, ROOT, CommandTest

GRAPHS = sorted((ROOT / "corpus/real").glob("*.json.gz"))


class RealGraphTest(CommandTest):
    def test_every_order_and_peak_is_pytorchs(self):
        self.assertGreaterEqual(len(GRAPHS), 24)
        compared = set()
        for path in GRAPHS:
            recorded = ROOT / "corpus/answers" / path.name.replace(".json", ".answers.json")
            answers = json.loads(gzip.decompress(recorded.read_bytes()))
            with self.subTest(path.name):
                self.assertEqual(self.json("estimate", path)["peak"], answers["peak"])
            # Only graphs with collectives have answers for the overlap methods.
            for method, expected in answers["methods"].items():
                compared.add(method)
                with self.subTest(path.name, method=method):
                    result = self.json("reorder", path, "--method", method)
                    self.assertEqual(result["peak"], expected["peak"])
                    self.assertTrue(result["order"] == expected["order"], "the orders differ")
        self.assertEqual(compared, set(METHODS))

    def test_check_is_clean(self):
        summary = self.json("check", ROOT / "corpus/real")
        self.assertEqual((summary["cases"], summary["findings"]), (len(GRAPHS), []))
