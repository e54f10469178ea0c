"""A patch for PyTorch 2.8 that gives a partition whatever it frees. Like vLLM's, it installs itself at compile time."""

from torch._inductor import dependencies, graph, scheduler

update_scheduler = graph.GraphLowering._update_scheduler
signature = scheduler.Scheduler.get_graph_partition_signature


def signature_with_frees(self, partitions, skip_cudagraphs):
    before = {node: node.read_writes for node in self.nodes}
    for node in self.nodes:
        for name in node.last_usage:
            node.read_writes = node.read_writes.with_read(dependencies.StarDep(name))
    try:
        return signature(self, partitions, skip_cudagraphs)
    finally:
        for node, read_writes in before.items():
            node.read_writes = read_writes


def update_scheduler_with_patch(self):
    scheduler.Scheduler.get_graph_partition_signature = signature_with_frees
    update_scheduler(self)


graph.GraphLowering._update_scheduler = update_scheduler_with_patch
