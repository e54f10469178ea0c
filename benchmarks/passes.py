"""The parts that time single calls: PyTorch's in torch_side.py, and the native ones in graph_bench."""

import itertools
import statistics
from pathlib import Path

from common import HERE, Json, Setup, TargetResult, at_least, at_most, duration, give_up, print_table, run_json, times

RAISE, SINK = "reorder_communication_preserving_peak_memory", "sink_waits_iterative"
ESTIMATORS = ["estimate_steps", "estimate_pairs", "estimate_windows"]
SORTS = ["lpmf", "bfs", "dfs"]
OVERLAPS = ["raise_comms", "sink_waits", "reorder_compute_for_overlap", RAISE, SINK, "simple_overlap"]
METHODS = [*SORTS, "reorder_for_peak_memory", *OVERLAPS]
OPERATIONS = ["plan", *ESTIMATORS, *METHODS]
SHAPES = ["training", "deep", "wide", "fan"]
SIZES = [16, 100, 1_000, 10_000, 100_000, 1_000_000]

# By OPERATION/GRAPH: "seconds" of CPU time for a call, and perhaps a "checksum" of its answer.
Timings = dict[str, Json]


def native(setup: Setup, pattern: str, files: list[Path], seconds: float = 0.02, repeats: int = 1) -> Timings:
    flags = {"format": "json", "filter": pattern, "min_time": f"{seconds}s", "repetitions": repeats}
    report = run_json(setup.graph_bench, *(f"--benchmark_{name}={value}" for name, value in flags.items()), *files)
    runs = sorted(
        (run for run in report["benchmarks"] if run["run_type"] == "iteration"), key=lambda run: -run["cpu_time"]
    )
    # The quickest repeat of a name comes last, so it is the one that the dictionary keeps.
    return {run["run_name"]: run | {"seconds": run["cpu_time"] * 1e-9} for run in runs}


def any_of(names: list[str]) -> str:
    return f"({'|'.join(names)})"


def side_by_side(setup: Setup, operations: list[str], files: list[Path], *flags: str) -> tuple[Timings, Timings]:
    flags += (f"--patience={setup.patience}",)
    theirs = run_json(setup.python, "-B", HERE / "torch_side.py", *flags, ",".join(operations), *files)
    return theirs, native(setup, f"^{any_of(operations)}/", files)


def ratio_text(theirs: Json, ours: Json) -> str:
    ratio = times(theirs["seconds"] / ours["seconds"])
    if "stopped" in theirs:
        return f"over {ratio}"
    return ratio if theirs["checksum"] == ours["checksum"] else f"{ratio} (another answer)"


def deep_graph(setup: Setup, nodes: int) -> Path:
    path = setup.folder / str(nodes)
    run_json(setup.graph_bench, "write", "deep", nodes, path)
    return path


def real_graphs(setup: Setup) -> list[TargetResult]:
    files = sorted((HERE.parent / "corpus/real").glob("*.json.gz"))
    theirs, ours = side_by_side(setup, OPERATIONS, files)
    if differing := [name for name in ours if theirs[name].get("checksum") != ours[name]["checksum"]]:
        give_up(f"the two sides did not give the same answer for {', '.join(differing)}")
    ratios = {name: theirs[name]["seconds"] / ours[name]["seconds"] for name in ours}
    rows, means = [], {}
    for operation in OPERATIONS:
        names = [f"{operation}/{path.name}" for path in files]
        typical = [statistics.geometric_mean(side[name]["seconds"] for name in names) for side in (theirs, ours)]
        means[operation] = typical[0] / typical[1]
        least = min(ratios[name] for name in names)
        rows.append([f"`{operation}`", *map(duration, typical), times(means[operation]), times(least)])
    print_table(["Operation", "PyTorch", "Native", "Ratio", "On the worst graph"], rows)
    del means["plan"]  # The target covers only the estimators and the methods.
    worst = min((name for name in ratios if not name.startswith("plan/")), key=ratios.__getitem__)
    weakest = min(means, key=means.__getitem__)
    return [
        at_least("Each estimator and method, on each real graph", 50, ratios[worst], f"(`{worst}`)"),
        at_least("Each, in the geometric mean of those graphs", 100, means[weakest], f"(`{weakest}`)"),
    ]


def generated_graphs(setup: Setup) -> list[TargetResult]:
    shared = [nodes for nodes in SIZES if nodes <= setup.torch_nodes]
    files = [deep_graph(setup, nodes) for nodes in shared]
    theirs, ours = side_by_side(setup, OPERATIONS, files, "--growing")
    if larger := [str(nodes) for nodes in SIZES if nodes not in shared]:
        alone = native(setup, f"^{any_of(OPERATIONS)}/deep/{any_of(larger)}$", [])
        ours |= {name.replace("/deep/", "/"): timing for name, timing in alone.items()}

    def cell(name: str) -> str:
        if name not in ours:
            return "-"
        own = duration(ours[name]["seconds"])
        if "seconds" not in theirs.get(name, {}):
            return f"{own}, {theirs[name]['error']}" if name in theirs else own
        return f"{own}, {ratio_text(theirs[name], ours[name])}"

    rows = [[f"`{operation}`", *(cell(f"{operation}/{nodes}") for nodes in SIZES)] for operation in OPERATIONS]
    print_table(["Native time, ratio", *(f"{nodes:,}" for nodes in SIZES)], rows)
    return []


def raising(setup: Setup) -> list[TargetResult]:
    theirs, ours = (side[f"{RAISE}/3000"] for side in side_by_side(setup, [RAISE], [deep_graph(setup, 3000)]))
    row = [duration(theirs["seconds"]), duration(ours["seconds"]), ratio_text(theirs, ours)]
    print_table(["PyTorch", "Native", "Ratio"], [row])
    note = "or more, since PyTorch was stopped" if "stopped" in theirs else ""
    return [at_least(f"`{RAISE}` on 3,000 nodes", 1000, theirs["seconds"] / ours["seconds"], note)]


def scaling(setup: Setup) -> list[TargetResult]:
    operations, sizes = ["read", "plan", "estimate_pairs", *SORTS], SIZES[1:]
    # One size at a time, so that each graph is generated once.
    ours: Timings = {}
    for nodes in sizes:
        ours |= native(setup, f"^{any_of(operations)}/.*/{nodes}$", [], seconds=0.05, repeats=3)
    for nodes in sizes[-3:]:  # Memory is counted in pages, which are too coarse for smaller graphs.
        for name, weight in run_json(setup.graph_bench, "weigh", nodes, *operations).items():
            ours[name]["peak_bytes"] = weight
    growth: dict[str, dict[str, float]] = {"seconds": {}, "peak_bytes": {}}
    rows = []
    for operation, shape in itertools.product(operations, SHAPES):
        runs = [ours[f"{operation}/{shape}/{nodes}"] for nodes in sizes]
        row = [f"`{operation}`", shape]
        for key, steps in growth.items():
            for before, after in itertools.pairwise(run for run in runs if key in run):
                steps[after["run_name"]] = after[key] / before[key]
                row.append(times(after[key] / before[key]))
        rows.append([*row, duration(runs[-1]["seconds"]), f"{runs[-1]['peak_bytes'] / 2**20:.0f} MiB"])
    steps_in_time = [f"Time to {nodes:,}" for nodes in sizes[1:]]
    steps_in_memory = [f"Memory to {nodes:,}" for nodes in sizes[-2:]]
    print_table(["Operation", "Shape", *steps_in_time, *steps_in_memory, "Last time", "Last memory"], rows)
    results = []
    for (what, limit), steps in zip((("time", 15), ("memory", 11)), growth.values(), strict=True):
        worst, over = max(steps, key=steps.__getitem__), sum(step > limit for step in steps.values())
        note = f"(`{worst}`; {over} of {len(steps)} steps are over)"
        results.append(at_most(f"Ten times the nodes: {what}", limit, steps[worst], note))
    return results
