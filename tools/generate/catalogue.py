"""Writes the known files and the manual's list of bugs from the catalogue, corpus/bugs."""

import json
from pathlib import Path
from typing import Any

BUGS = Path(__file__).resolve().parents[2] / "corpus/bugs"
HARMS = {
    "wrong-value": "Wrong values and aliasing",
    "hang": "Hangs",
    "crash": "Crashes",
    "memory": "Too much memory",
    "bookkeeping": "Wrong bookkeeping",
}
INTRODUCTION = """\
# The bugs that peakfuzz finds in PyTorch

`tools/regenerate` writes this page from the catalogue, `corpus/bugs/`. Each bug's folder has its smallest case and its
fix. [`peakfuzz fix`](fuzz.md) hands the fixes over, and `peakfuzz list bugs --python PATH` says which bugs your PyTorch
has.

A bug lists the releases on which its case was seen to fail. The tests try 2.9.1 and 2.14.1, and others may have it too.
The causes and the fixes are model-written, and no maintainer of PyTorch has reviewed them.
"""
Json = dict[str, Any]


def read_bugs() -> dict[str, Json]:
    bugs = {path.parent.name: json.loads(path.read_bytes()) for path in sorted(BUGS.glob("*/bug.json"))}
    return dict(
        sorted(bugs.items(), key=lambda item: (list(HARMS).index(item[1]["harm"]), not item[1]["default_settings"]))
    )


def known_file(bugs: dict[str, Json], release: str) -> str:
    """An entry names its bug, and so covers all of it. Its case tells when the bug is gone."""
    lines = []
    for name, bug in bugs.items():
        for cause in bug["causes"]:
            if "case" in cause and release in cause.get("releases", bug["releases"]):
                entry = {key: cause[key] for key in ("suite", "method", "check", "symptom", "conditions")}
                case = json.loads((BUGS / name / cause["case"]).read_bytes())
                lines.append(json.dumps(entry | {"bug": name, "note": bug["title"], "case": case}))
    return '{"format": "peakfuzz.known", "version": 1, "entries": [\n ' + ",\n ".join(lines) + "]}\n"


def section(name: str, bug: Json) -> str:
    links = [
        f"[{file}](../corpus/bugs/{name}/{file})"
        for file in ("program.py", "case.json", "fix.txt")
        if (BUGS / name / file).exists()
    ]
    links += [f"[the report upstream]({bug['upstream']})"] if bug["upstream"] else []
    fixed = f"mends {', '.join(bug['fix_releases'])}" if bug.get("fix_releases") else "none"
    return (
        f"### {name}\n\n**{bug['title']}.** {bug['why']}\n\n"
        f"- Releases: {', '.join(bug['releases'])}, with {'default' if bug['default_settings'] else 'other'} settings\n"
        f"- At fault: `{bug['function'].replace(':', '.')}`\n- Fix: {fixed}\n- See: {', '.join(links)}\n"
    )


def page(bugs: dict[str, Json], newest: str) -> str:
    rows = [f"| Harm | Bugs | In {newest} | Of those, with a fix |", "|---|--:|--:|--:|"]
    sections = []
    for harm, heading in HARMS.items():
        own = {name: bug for name, bug in bugs.items() if bug["harm"] == harm}
        counts = [sum(newest in bug.get(key, ()) for bug in own.values()) for key in ("releases", "fix_releases")]
        rows.append(f"| [{heading}](#{heading.lower().replace(' ', '-')}) | {len(own)} | {counts[0]} | {counts[1]} |")
        sections += [f"## {heading}\n", *(section(name, bug) for name, bug in own.items())]
    return "\n".join([INTRODUCTION, *rows, "", *sections])


def pages() -> dict[str, str]:
    bugs = read_bugs()
    releases = sorted({r for bug in bugs.values() for r in bug["releases"]}, key=lambda r: list(map(int, r.split("."))))
    known = {f"corpus/known/torch-{release}.json": known_file(bugs, release) for release in releases}
    return known | {"docs/bugs.md": page(bugs, releases[-1])}
