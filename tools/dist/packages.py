"""Makes the tarball and the wheel, and is the build backend that pip calls. It needs only the standard library."""

from __future__ import annotations

import argparse
import base64
import gzip
import hashlib
import io
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LICENCES = ["LICENSE", "THIRD_PARTY_NOTICES"]
# The sysroot in environment.yml sets the oldest glibc.
TAG = "py3-none-manylinux_2_28_x86_64"
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d+|ld-linux-x86-64\.so\.2")
# The time is fixed, so that the same sources give the same bytes.
STAMP = (2020, 1, 1, 0, 0, 0)
STAMP_SECONDS = 1577836800

Files = dict[str, bytes]


def version() -> str:
    return str(re.findall(r'kVersion = "(.+)"', (ROOT / "src/engine/finding.h").read_text())[0])


def _output(*command: str | Path) -> bytes:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def build_binary() -> bytes:
    """The usual build's objects, linked so that they need only glibc."""
    with tempfile.TemporaryDirectory() as name:
        # pip's clone is thrown away, and must leave no server and no output tree behind.
        fresh = not (ROOT / "bazel-bin").exists()
        bazel = [str(ROOT / "tools/bazel"), *([f"--output_base={name}/bazel"] if fresh else [])]
        binary = Path(name, "peakfuzz")
        try:
            _output(*bazel, "build", *([f"--symlink_prefix={name}/bazel-"] if fresh else []), "//:peakfuzz_release")
            shutil.copyfile((Path(name) if fresh else ROOT) / "bazel-bin/peakfuzz_release", binary)
        finally:
            if fresh:
                subprocess.run([*bazel, "clean", "--expunge"], cwd=ROOT, capture_output=True)
        _output(ROOT / "tools/env", "patchelf", "--remove-rpath", binary)
        needed = _output(ROOT / "tools/env", "patchelf", "--print-needed", binary).decode().split()
        if foreign := [library for library in needed if not GLIBC.fullmatch(library)]:
            raise RuntimeError(f"the release binary needs more than glibc: {', '.join(foreign)}")
        return binary.read_bytes()


def _files(folder: str, *patterns: str) -> Files:
    base = ROOT / folder
    return {str(path.relative_to(base)): path.read_bytes() for p in patterns for path in sorted(base.glob(p))}


def _metadata() -> bytes:
    fields = [
        ("Metadata-Version", "2.4"),
        ("Name", "peakfuzz"),
        ("Version", version()),
        ("Summary", "Fuzzes the compiler passes that reorder operations to save memory or to overlap communication"),
        ("Author", "The peakfuzz authors"),
        ("License-Expression", "Apache-2.0"),
        *(("License-File", name) for name in LICENCES),
        ("Requires-Python", ">=3.10"),
        ("Description-Content-Type", "text/markdown"),
    ]
    return "".join(f"{key}: {value}\n" for key, value in fields).encode() + b"\n" + (ROOT / "README.md").read_bytes()


def _write_tar(path: Path, top: str, files: Files, programs: set[str]) -> Path:
    with gzip.GzipFile(path, "wb", mtime=STAMP_SECONDS) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size, entry.mtime, entry.mode = len(content), STAMP_SECONDS, 0o755 if name in programs else 0o644
            archive.addfile(entry, io.BytesIO(content))
    return path


def write_tarball(folder: Path, binary: bytes) -> Path:
    top = f"peakfuzz-{version()}-linux-x86_64"
    files = {"peakfuzz": binary} | _files(".", *LICENCES, "README.md", "docs/*.*", "corpus/known/*.json")
    return _write_tar(folder / f"{top}.tar.gz", top, files, {"peakfuzz"})


def write_wheel(folder: Path, binary: bytes) -> Path:
    info, program = f"peakfuzz-{version()}.dist-info", "peakfuzz/bin/peakfuzz"
    files = _files("src/python", "peakfuzz/**/*.py") | {"peakfuzz/py.typed": b"", program: binary}
    files |= {f"{info}/licenses/{name}": content for name, content in _files(".", *LICENCES).items()}
    files[f"{info}/METADATA"] = _metadata()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: peakfuzz\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()
    files[f"{info}/entry_points.txt"] = b"[console_scripts]\npeakfuzz = peakfuzz._launcher:main\n"
    record = ""
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{name},sha256={digest},{len(content)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    path = folder / f"peakfuzz-{version()}-{TAG}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name, STAMP)
            entry.external_attr = (0o100755 if name == program else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


# The two hooks of PEP 517.


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return write_wheel(Path(wheel_directory), build_binary()).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    files, programs = {"PKG-INFO": _metadata()}, set()
    with tarfile.open(fileobj=io.BytesIO(_output("git", "archive", "HEAD"))) as committed:
        for entry in committed:
            if (content := committed.extractfile(entry)) is not None:
                files[entry.name] = content.read()
                programs |= {entry.name} if entry.mode & 0o100 else set()
    top = f"peakfuzz-{version()}"
    return _write_tar(Path(sdist_directory, f"{top}.tar.gz"), top, files, programs).name


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/package", description="Makes the tarball and the wheel.")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", metavar="DIR", help="default: dist")
    folder = parser.parse_args().out
    os.makedirs(folder, exist_ok=True)
    binary = build_binary()
    print(write_tarball(folder, binary), write_wheel(folder, binary), sep="\n")


if __name__ == "__main__":
    main()
