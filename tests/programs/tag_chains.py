"""Mends "Value guards ignored": it tags the edges that chain collectives, and the passes skip only those."""

import dataclasses
import itertools

from torch._inductor import comms
from torch._inductor.dependencies import WeakDep


class ChainDep(WeakDep):
    def rename(self, renames):
        return dataclasses.replace(self, name=renames.get(self.name, self.name))


def chain_collectives(nodes, _name_to_buf, _name_to_fused_node):
    collectives = [node for node in nodes if comms.contains_collective(node)]
    for earlier, later in itertools.pairwise(collectives):
        for name in earlier.get_buffer_names():
            later.add_fake_dep(ChainDep(name, next(iter(later.get_buffer_names())), True))
    return nodes


comms.decide_global_ordering_of_comms = chain_collectives
comms._is_fake_dep = lambda dep: isinstance(dep, ChainDep)
