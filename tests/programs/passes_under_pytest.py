"""Uses `peakfuzz.check` as a user would. packages_test.py runs this, with the wheel installed beside torch."""

import functools
import os
import signal
import time

import pytest

import peakfuzz


def names(graph):
    return [node["name"] for node in graph["nodes"]]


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
    assert peakfuzz.check(names, cases=[printed])["cases"] == 1


def test_a_right_function_passes_however_it_is_called_and_answers():
    class Positions:
        def __call__(self, graph):
            print("noise")
            return range(len(dict(graph)["nodes"]))

    for function in (names, Positions(), functools.partial(lambda key, g: g.get(key), "nodes")):
        summary = peakfuzz.check(function, runs=30, budget=0)
        assert (summary["cases"], summary["counts"]["checks"]["budget"]) == (30, 30)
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
