"""The same fix as tag_chains.py from the other side: `compute_dependencies` tags its guards, which no pass skips."""

from unittest import mock

from torch._inductor import comms, scheduler
from torch._inductor.dependencies import WeakDep

compute_dependencies = scheduler.Scheduler.compute_dependencies
add_fake_dep = scheduler.BaseSchedulerNode.add_fake_dep


class GuardDep(WeakDep):
    def rename(self, renames):
        return GuardDep(renames.get(self.name, self.name), self.mutating_buf, self.is_fake)


def add_guard(node, dep):
    add_fake_dep(node, GuardDep(dep.name, dep.mutating_buf, dep.is_fake) if isinstance(dep, WeakDep) else dep)


def with_tagged_guards(self):
    with mock.patch.object(scheduler.BaseSchedulerNode, "add_fake_dep", add_guard):
        compute_dependencies(self)


scheduler.Scheduler.compute_dependencies = with_tagged_guards
comms._is_fake_dep = lambda dep: type(dep) is WeakDep
