"""Uses `peakfuzz.check` as a user would. packages_test.py runs this, with the wheel installed beside torch."""

import functools
import os
import signal
import time

import pytest
import torch

import peakfuzz


def names(graph):
    return [node["name"] for node in graph["nodes"]]


def sinks_last(graph):
    """A right order that is not the given one."""
    used = {name for node in graph["nodes"] for name in node["reads"] + node["after"]}
    is_sink = lambda node: node["kind"] == "gemm" and not any(out["name"] in used for out in node["outputs"])  # noqa: E731
    return sorted(range(len(graph["nodes"])), key=lambda i: is_sink(graph["nodes"][i]))


def failure_of(function, **options):
    with pytest.raises(peakfuzz.CheckFailed) as failure:
        peakfuzz.check(function, **options)
    return failure.value


def test_a_closure_fails_with_the_minimized_graph_which_fails_again():
    unlucky = "gemm"

    def schedule(g):
        return [node for node in g["nodes"] if node["kind"] != unlucky]

    failure = failure_of(schedule)
    assert isinstance(failure, AssertionError)
    assert str(failure).startswith("permutation in schedule")
    printed = eval(str(failure).rpartition("GRAPH = ")[2])
    assert printed == failure.findings[0]["graph"]
    assert [node["kind"] for node in printed["nodes"]] == ["gemm"]
    failure_of(schedule, cases=[printed])
    assert peakfuzz.check(sinks_last, cases=[printed])["cases"] == 1


def test_a_right_function_passes_however_it_is_called_and_answers():
    class Positions:
        def __call__(self, graph):
            print("noise")
            return iter(sinks_last(dict(graph)))

    as_dicts = functools.partial(lambda key, g: [g.get(key)[i] for i in sinks_last(g)], "nodes")
    for function in (lambda g: [names(g)[i] for i in sinks_last(g)], Positions(), as_dicts):
        summary = peakfuzz.check(function, runs=100, budget=1e12)
        assert (summary["cases"], summary["counts"]["checks"]["budget"]) == (100, 100)
        assert summary["sources"].popitem()[1]["file"] == os.path.realpath(__file__)


def test_its_own_figures_are_checked():
    assert failure_of(lambda graph: {"order": names(graph), "peak": 0}).findings[0]["check"] == "estimate"


@pytest.mark.parametrize(
    ("misdeed", "check", "words"),
    [
        (lambda: 1 / 0, "crash", "ZeroDivisionError"),
        (lambda: pytest.fail("not this"), "crash", "not this"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "crash", "signal"),
        (lambda: time.sleep(1000), "timeout", "no answer"),
    ],
)
def test_a_function_that_raises_dies_or_hangs_is_a_finding(misdeed, check, words):
    def schedule(graph):
        order = names(graph)
        misdeed()
        return order

    flags = ["--timeout", "0.5s"] if check == "timeout" else []
    failure = failure_of(schedule, cases=[{"nodes": [{"name": "op0"}]}], flags=flags)
    assert failure.findings[0]["check"] == check
    assert words in str(failure)
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


def test_a_known_cause_passes_and_a_kept_finding_runs_again(tmp_path):
    def backwards(graph):
        return names(graph)[::-1]

    known = tmp_path / "known.json"
    kept = failure_of(backwards, runs=50, out=tmp_path, flags=["--write-known", known]).findings[0]["path"]
    assert peakfuzz.check(backwards, runs=50, known=known)["findings"]
    failure_of(backwards, cases=[kept])


def test_misuse_is_no_finding():
    with pytest.raises(TypeError, match="bind any others"):
        peakfuzz.check(lambda graph, limit: [])
    with pytest.raises(ValueError, match="--runs"):
        peakfuzz.check(names, runs=0)
    with pytest.raises(ValueError, match="one or more"):
        peakfuzz.check(names, cases=[])


def test_an_inductor_pass_that_ignores_fake_dependencies_is_caught():
    def hoist(snodes):
        order = []
        for node in snodes:
            needs = {dep.name for dep in node.unmet_dependencies if not getattr(dep, "is_fake", False)}
            at = max((i + 1 for i, other in enumerate(order) if needs & set(other.get_buffer_names())), default=0)
            order.insert(at, node)
        return order

    [finding] = failure_of(hoist).findings
    assert (finding["check"] in ("ordering", "collective-order"), finding["nodes"]) == (True, 2)


def test_each_signature_of_pytorch_passes_and_the_caller_keeps_its_modules():
    from torch._inductor import comms, memory

    before = dict(vars(memory))
    for function in (comms.raise_comms, memory.topological_sort_lpmf, memory.reorder_for_peak_memory):
        summary = peakfuzz.check(function, runs=30)
        assert (summary["cases"], summary["hazards"]) == (30, [])
    assert vars(memory) == before


def test_a_pass_that_needs_what_a_stand_in_lacks_could_not_run():
    with pytest.raises(peakfuzz.CouldNotRun, match="no_such_field"):
        peakfuzz.check(lambda snodes: sorted(snodes, key=lambda node: node.node.no_such_field))


def test_a_pass_that_never_changes_anything_could_not_run():
    for function, options in [
        (names, {"runs": 20}),
        (names, {"cases": [{"nodes": [{"name": "op0"}]}]}),
        (lambda snodes: snodes, {"takes": "nodes", "runs": 20}),
        (lambda graph: graph.lint(), {"runs": 3}),
    ]:
        with pytest.raises(peakfuzz.CouldNotRun, match="never changed anything"):
            peakfuzz.check(function, **options)


def function(nodes, *outputs, **settings):
    return {"inputs": [{"name": "x", "shape": [4, 4]}], "nodes": nodes, "outputs": outputs, "settings": settings}


TWO_STEPS = function([{"name": "a", "op": "neg", "reads": ["x"]}, {"name": "b", "op": "relu", "reads": ["a"]}], "b")


def on_each(name, change):
    def fx_pass(graph):
        for node in graph.find_nodes(op="call_function", target=getattr(torch.ops.aten, name).default):
            with graph.inserting_before(node):
                change(graph, node)

    return fx_pass


def test_an_fx_pass_is_judged_on_metadata_and_on_its_budget():
    def mislabel(graph, node):
        node.meta["val"] = node.meta["val"].t()

    def detour(graph, node):
        wide = graph.call_function(torch.ops.aten.repeat.default, (node.args[0], [1, 64]))
        ordered = graph.call_function(torch.ops.aten.cumsum.default, (wide, 1))
        part = graph.call_function(torch.ops.aten.slice.Tensor, (ordered, 1, 0, 4))
        zeros = graph.call_function(torch.ops.aten.sub.Tensor, (part, part))
        node.args = (graph.call_function(torch.ops.aten.add.Tensor, (node.args[0], zeros)),)

    stale = failure_of(on_each("neg", mislabel), takes="fx", cases=[TWO_STEPS])
    assert [finding["check"] for finding in stale.findings] == ["stale-metadata"]
    costly = failure_of(on_each("neg", detour), takes="fx", cases=[TWO_STEPS], budget=0.5)
    assert [finding["check"] for finding in costly.findings] == ["budget"]


def test_pytorchs_own_fault_does_not_fail_a_right_pass():
    def spell_out(graph, node):
        node.target, node.args = torch.ops.aten.mul.Tensor, (node.args[0], -1)

    nodes = [
        {"name": "row", "op": "select", "reads": ["x"]},
        {"name": "negated", "op": "neg", "reads": ["row"]},
        {"name": "y", "op": "select_scatter", "reads": ["x", "negated"], "dim": 0, "index": 2},
        {"op": "zero_", "reads": ["x"]},
    ]
    summary = peakfuzz.check(on_each("neg", spell_out), takes="fx", cases=[function(nodes, "y")])
    assert (summary["counts"]["changes"], summary["findings"]) == ({"fx_pass": 1}, [])


def test_clearing_dead_nodes_or_sharing_a_stock_name_is_no_change():
    def remove_noop_ops(graph):
        graph.eliminate_dead_code()

    with pytest.raises(peakfuzz.CouldNotRun, match="never changed anything"):
        peakfuzz.check(remove_noop_ops, takes="fx", runs=25, examples=[(lambda x: -x.clone(), (torch.ones(2, 2),))])


def test_a_pass_that_raises_what_the_compiler_would_is_not_excused():
    def needs_triton(graph, node):
        raise RuntimeError("no Triton kernel for this")

    assert failure_of(on_each("neg", needs_triton), takes="fx", cases=[TWO_STEPS]).findings[0]["check"] == "crash"


def test_a_slip_shows_beside_a_jump_and_on_fractions():
    def drop(graph, node):
        node.target, node.args = torch.ops.aten.mul.Tensor, (node.args[0], 1.0)

    examples = [(lambda x: (x.floor() + 1, (x > 0).float().sin()), (torch.randn(4, 4),))]
    for name in ("floor", "sin"):
        failure = failure_of(on_each(name, drop), takes="fx", examples=examples, runs=200)
        assert failure.findings[0]["check"] == "wrong-value"


def test_an_example_may_use_the_public_collectives_and_empty_tensors():
    from torch.distributed import _functional_collectives as funcol

    def spell_out(graph, node):
        node.target, node.args = torch.ops.aten.mul.Tensor, (node.args[0], -1)

    def program(x):
        return torch.empty_like(x).copy_(-funcol.all_reduce(x, "max", "0"))

    summary = peakfuzz.check(on_each("neg", spell_out), takes="fx", examples=[(program, (torch.ones(2, 2),))], runs=8)
    assert summary["counts"]["changes"]["fx_pass"] > 0


def test_a_scheduler_pass_that_lifts_an_all_reduce_above_a_read():
    def hoist(snodes):
        reduces = [node for node in snodes if "all_reduce" in str(getattr(node.node, "op_overload", ""))]
        return (
            [snodes[0], *reduces, *(node for node in snodes[1:] if node not in reduces)]
            if snodes[0] not in reduces
            else snodes
        )

    nodes = [
        {"name": "a", "op": "neg", "reads": ["x"]},
        {"name": "b", "op": "mm", "reads": ["a", "a"]},
        {"name": "start", "op": "all_reduce", "reads": ["a"]},
        {"name": "sum", "op": "wait_tensor", "reads": ["start"]},
    ]
    case = function(nodes, "b", "sum", reorder_for_locality=False)
    failure = failure_of(hoist, hook="reorder_for_compute_comm_overlap_passes", cases=[case])
    assert str(failure).startswith("wrong-value in hoist")


def test_bad_hooks_and_examples():
    def pair(x):
        return torch.view_as_complex(x)

    for options, words in [
        ({"hook": "post_grad_custom_pass"}, "hook must be one of"),
        ({"hook": "_post_fusion_custom_pass", "takes": "fx"}, "leave takes out"),
        ({"takes": "graph", "examples": [(pair, ())]}, "needs takes"),
        ({"takes": "fx", "examples": [pair]}, r"examples\[0\] must be a pair"),
        ({"takes": "fx", "examples": [(pair, (torch.ones(3),))]}, r"examples\[0\] raises RuntimeError"),
        ({"takes": "fx", "examples": [(pair, (torch.ones(2, 2),))]}, "cannot vary: the view aten.view_as_complex"),
    ]:
        with pytest.raises(ValueError, match=words):
            peakfuzz.check(names, **options)
