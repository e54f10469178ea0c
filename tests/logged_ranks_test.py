"""`import` compares the collectives in the logs of a run's ranks."""

import hashlib
import json

from support import FINDINGS, CommandTest


class LoggedRanksTest(CommandTest):
    def log(self, rank, *graphs):
        text = ""
        for frame, calls in enumerate(graphs):
            record = {"artifact": {"name": "inductor_collective_schedule"}, "rank": 0, "frame_id": frame}
            kernels = json.dumps([f"torch.ops._c10d_functional.{call}.default" for call in calls.split()], indent=1)
            record |= {"frame_compile_id": 0, "has_payload": hashlib.md5(kernels.encode()).hexdigest()}
            text += f"V0102 03:04:05.678000 99 debug.py:12] {json.dumps(record)}\n"
            text += "".join(f"\t{line}\n" for line in kernels.splitlines())
        return self.write(f"dedicated_log_torch_trace_rank_{rank}_x.log", text)

    def test_ranks_that_agree_and_one_that_lacks_a_collective(self):
        first = self.log(0, "", "all_reduce_ wait_tensor reduce_scatter_tensor wait_tensor")
        alike = self.log(1, "", "all_reduce reduce_scatter_tensor wait_tensor wait_tensor")
        result = self.json("import", first, alike, "--out", "o")
        self.assertEqual((result["graphs_compared"], result["rank_divergences"]), (2, []))
        other = self.log(2, "", "all_reduce_ wait_tensor")
        [difference] = self.json("import", first, alike, other, "--out", "o", expect=FINDINGS)["rank_divergences"]
        self.assertRegex(
            difference, r"^At collective 2 of graph .*rank 0 issues reduce_scatter_tensor .* rank 2 issues no more"
        )
