"""A worker that knows only the documented protocol and graph format. Flags give it faults."""

import argparse
import json
import os
import subprocess
import sys
import time

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--slip", choices=["tracks-outputs-as-freed", "ignores-after", "hides-last-move"])
parser.add_argument("--peak-error", type=int, default=0, help="bytes to add to the reported peak")
parser.add_argument("--on-gemm", choices=["die", "hang", "babble", "hoard", "error", "garble", "stall", "ramble"])
parser.add_argument("--omit", choices=["moves", "peak"], help="a field to leave out of each reply")
parser.add_argument("--stay", action="store_true", help="make no move")
parser.add_argument("--hang", action="store_true", help="answer no request")
parser.add_argument("--log", help="a file that gets each request")
parser.add_argument("--pids", help="a file that gets the ids of this process and of a child that it starts")
parser.add_argument("--name", default="swap", help="the method's name")
flags = parser.parse_args()


def timeline(graph, nodes, keep_outputs=True):
    buffers = {out["name"]: out for node in graph["nodes"] for out in node.get("outputs", [])}
    inputs = {item["name"]: item.get("size", 0) for item in graph.get("inputs", []) if item.get("freeable", True)}

    def size(out):
        if out.get("tuple"):
            return sum(size(member) for member in buffers.values() if member.get("member_of") == out["name"])
        return 0 if "mutates" in out else out.get("size", 0)

    last_step = {}
    for step, node in enumerate(nodes):
        last_step |= {out["name"]: step for out in node.get("outputs", [])}
        for name in node.get("reads", []):
            last_step[name] = step
            while name in buffers and buffers[name].get("mutates") in buffers:
                name = buffers[name]["mutates"]
                last_step[name] = step
    freed = inputs | {name: out.get("size_free", 0 if out.get("tuple") else size(out)) for name, out in buffers.items()}
    kept = graph.get("outputs", []) if keep_outputs else []
    live, steps = sum(inputs[name] for name in inputs if name in last_step), []
    for step, node in enumerate(nodes):
        high = live + sum(o.get("size_alloc", 0 if "member_of" in o else size(o)) for o in node.get("outputs", []))
        live = high - sum(freed.get(name, 0) for name, last in last_step.items() if last == step and name not in kept)
        steps.append([high, live])
    return steps


def peak(steps):
    return max((high for high, _ in steps), default=0)


def reorder(graph):
    """Swaps each pair of independent neighbours, unless that raises the peak."""
    nodes, moves = list(graph["nodes"]), []
    for at in range(0 if flags.stay else len(nodes) - 1):
        first, second = nodes[at : at + 2]
        needs = second.get("reads", []) + ([] if flags.slip == "ignores-after" else second.get("after", []))
        if any(out["name"] in needs for out in first.get("outputs", [])):
            continue
        swapped = [*nodes[:at], second, first, *nodes[at + 2 :]]
        steps = timeline(graph, swapped)
        if peak(steps) <= peak(timeline(graph, nodes)):
            nodes = swapped
            tracked = timeline(graph, nodes, keep_outputs=flags.slip != "tracks-outputs-as-freed")
            order = [node["name"] for node in nodes]
            moves.append({"order": order, "timeline": tracked, "predicted": peak(steps[at : at + 2])})
    if flags.slip == "hides-last-move":
        moves = moves[:-1]
    reply = {
        "order": [node["name"] for node in nodes],
        "peak": peak(timeline(graph, nodes)) + flags.peak_error,
        "moves": moves,
    }
    return {field: value for field, value in reply.items() if field != flags.omit}


def misbehave():
    if flags.on_gemm == "error":
        return {"error": "no gemm, please"}
    if flags.on_gemm == "garble":
        return {"order": 7}
    if flags.on_gemm == "die":
        sys.exit("last words")
    if flags.on_gemm == "babble":
        print("scheduling a gemm...", flush=True)
    while flags.on_gemm == "stall":
        print(flush=True)
        time.sleep(0.01)
    while flags.on_gemm == "ramble":
        sys.stdout.write('{"order": ' * 10_000)
    _hoard = b"x" * (128 << 20) if flags.on_gemm == "hoard" else None
    if flags.pids:
        append(flags.pids + ".stuck", "")
    time.sleep(1000)
    sys.exit(1)


def append(path, text):
    with open(path, "a", encoding="utf-8") as file:
        file.write(text)


if flags.pids:
    child = subprocess.Popen(["sleep", "1000"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    append(flags.pids, f"{os.getpid()}\n{child.pid}\n")
print(json.dumps({"protocol": 1, "name": "mine", "methods": [{"name": flags.name, "budget": 0}]}), flush=True)
for line in sys.stdin.buffer:
    request = json.loads(line)
    if flags.log:
        append(flags.log, json.dumps(request) + "\n")
    if flags.hang:
        time.sleep(1000)
    triggered = flags.on_gemm and any(node.get("kind") == "gemm" for node in request["graph"]["nodes"])
    print(json.dumps({"id": request["id"], **(misbehave() if triggered else reorder(request["graph"]))}), flush=True)
