"""`inspect --archive`, and the commands that open an archive."""

import gzip
import io
import os
import resource
import shutil
import tarfile
import zipfile

from support import EXAMPLE, FINDINGS, ROOT, CommandTest, kinds

V1 = ROOT / "tests/fixtures/v1"
FAULT = {("raise_comms", "dependency")}


def entry(name, content=b"x", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(content)
    for key, value in fields.items():
        setattr(info, key, value)
    return info, io.BytesIO(content)


def within_2_gib():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


class ArchiveTest(CommandTest):
    def pack(self, *entries, under="f", dialect=tarfile.PAX_FORMAT):
        """An archive of the stored finding, and then the entries."""
        with tarfile.open(self.folder / "a.tar.gz", "w:gz", format=dialect) as archive:
            archive.add(V1 / "finding", under)
            for info, content in entries:
                archive.addfile(info, content)
        return "a.tar.gz"

    def replayed(self, path):
        return kinds(self.json("replay", path, expect=FINDINGS)["findings"])

    def tearDown(self):
        self.assertEqual(os.listdir(self.folder / "tmp"), [])

    def test_a_finding_replays_from_its_archive_alone(self):
        shutil.copytree(V1 / "finding", self.folder / "f")
        self.write("f/" + "long" * 40, b"\x1f\x8b any bytes")
        result = self.json("inspect", "f", "--archive")
        with tarfile.open(self.folder / result["archive"]) as archive:
            packed = {os.path.basename(info.name): archive.extractfile(info).read() for info in archive}
        self.assertEqual(set(packed), set(os.listdir(self.folder / result["folder"])))
        for original in (self.folder / "f").iterdir():
            self.assertEqual(packed[original.name], original.read_bytes())
        os.rename(self.folder / result["archive"], self.folder / "attachment")
        shutil.rmtree(self.folder / "f")
        shutil.rmtree(self.folder / "peakfuzz-debug")
        self.assertEqual(self.replayed("attachment"), FAULT)
        self.peakfuzz("replay", "attachment", "--target", "native")
        self.assertEqual(self.json("minimize", "attachment", "-o", "small.json")["nodes"], 2)
        self.assertEqual(self.json("inspect", "attachment")["finding"], result["finding"])

    def test_a_graph_replays_from_its_archive(self):
        archive = self.json("inspect", self.write("g.json", EXAMPLE), "--archive")["archive"]
        self.peakfuzz("replay", archive)
        self.peakfuzz("replay", archive, "--plant", "outputs-freed", expect=FINDINGS)

    def test_check_opens_an_archive(self):
        plant = self.read(V1, "finding/finding.json")["target"]["plants"][0]
        summary = self.json("check", self.pack(), "--plant", plant, expect=FINDINGS)
        self.assertLessEqual(FAULT, kinds(summary["findings"]))

    def test_version_1(self):
        self.assertEqual(self.replayed(V1 / "inspection.tar.gz"), FAULT)
        with tarfile.open(V1 / "inspection.tar.gz") as archive:
            (member,) = (info for info in archive if info.name.endswith("/inspection.json"))
            stored = self.read(self.write("stored.json", archive.extractfile(member).read()))
        now = self.read(self.json("inspect", V1 / "finding")["folder"], "inspection.json")
        self.assertLessEqual(set(stored), set(now))
        self.assertLessEqual(set(stored["methods"][1]), set(now["methods"][1]))

    def test_a_patch_travels_with_its_finding(self):
        shutil.copytree(V1 / "finding", self.folder / "f")
        patch = self.folder / self.write("fix.py", "the patch")
        # This interpreter shows the patch that it is given, in place of running a worker.
        python = self.folder / self.write(
            "python", '#!/bin/sh\nfor a; do case "$a" in *patch-1.py) cat "$a";; esac; done >&2'
        )
        python.chmod(0o755)
        target = {"target": "torch", "python": str(python), "patches": [str(patch)]}
        self.write("f/finding.json", self.read("f/finding.json") | {"target": target})
        archive = self.json("inspect", "f", "--archive", "--trust")["archive"]
        patch.unlink()
        self.assertIn("the patch", self.peakfuzz("replay", archive, "--trust", expect=None).stderr)

    def test_what_other_tar_programs_write(self):
        for dialect in (tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT):
            for under in (".", "out/é f", "a" * 90 + "/" + "b" * 50):
                self.assertEqual(self.replayed(self.pack(under=under, dialect=dialect)), FAULT)
        plain = gzip.decompress((self.folder / "a.tar.gz").read_bytes())
        self.assertEqual(self.replayed(self.write("a.tar", plain)), FAULT)

    def zip(self, *extra, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(self.folder / "a.zip", "w", method) as archive:
            for file in (V1 / "finding").iterdir():
                archive.write(file, f"out/é f/{file.name}")
            for name in extra:
                archive.writestr(name, "x" * 1000)
        return "a.zip"

    def test_a_zip_file(self):
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            self.assertEqual(self.replayed(self.zip(method=method)), FAULT)
        for method in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
            self.refused("replay", self.zip(method=method), naming=["a.zip", "only deflation"])
        self.refused("replay", self.zip("../escaped"), naming=["leads out"])
        link = zipfile.ZipInfo("link")
        link.external_attr = 0o120777 << 16
        self.refused("replay", self.zip(link), naming=["link", "not a file"])
        whole = (self.folder / self.zip("pad", method=zipfile.ZIP_STORED)).read_bytes()
        self.refused("replay", self.write("cut.zip", whole[:-100]), naming=["cut.zip", "cut short"])
        self.refused("replay", self.write("bad.zip", whole.replace(b"xxxx", b"xxxy", 1)), naming=["pad", "corrupt"])

    def test_it_cannot_write_outside_its_folder(self):
        outside = self.folder / "escaped"
        for dialect in (tarfile.PAX_FORMAT, tarfile.GNU_FORMAT):
            for name in ("../../escaped", "f/../../../escaped", str(outside), "./" * 80 + "../../escaped"):
                self.refused("replay", self.pack(entry(name), dialect=dialect), naming=["escaped", "leads out"])
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE, tarfile.CHRTYPE):
            link = entry("f/link", b"", type=kind, linkname=str(self.folder))
            self.refused("replay", self.pack(link, entry("f/link/escaped")), naming=["f/link", "not a file"])
        self.refused("replay", self.pack(entry("f/case.json")), naming=["f/case.json", "exists"])
        self.assertFalse(outside.exists())

    def test_the_limits(self):
        info = entry("f/huge", size=(1 << 30) + 1)[0]
        bomb = self.write("bomb.tar.gz", gzip.compress(info.tobuf()) + gzip.compress(bytes(1 << 20)) * 1025)
        self.assertIn("1 GiB", self.peakfuzz("replay", bomb, expect=2, preexec_fn=within_2_gib).stderr)
        folder = entry("f", b"", type=tarfile.DIRTYPE)[0].tobuf()
        self.refused("replay", self.write("many.tar.gz", gzip.compress(folder * 10_001)), naming=["10000 entries"])
        sparse = entry("f/holes", b"", pax_headers={"GNU.sparse.size": str(1 << 40), "GNU.sparse.map": "0,0"})
        self.refused("replay", self.pack(sparse), naming=["1 GiB"])
        self.refused("replay", self.pack(entry("a/" * 3000 + "b")), naming=["too deep"])

    def test_damage_is_named(self):
        whole = (self.folder / self.pack()).read_bytes()
        self.refused("replay", self.write("cut.tgz", whole[:-200]), naming=["cut.tgz", "cut short"])
        self.refused("replay", self.write("sum.tgz", whole[:-8] + bytes(4) + whole[-4:]), naming=["sum.tgz", "damaged"])
        header = entry("f/x", size=600)[0].tobuf()
        for end in (header + bytes(100), header + bytes(1024)):
            self.refused("replay", self.write("cut.tar", end), naming=["cut.tar", "cut short"])
        self.refused("replay", self.write("bad.tar", header + bytes(1024) + b"?" * 2048), naming=["entry 2", "header"])
        self.refused("replay", self.pack(entry("g/finding.json")), naming=["a.tar.gz", "2 findings"])
        lone = entry("f/finding.json", b"")[0].tobuf() + bytes(1024)
        self.refused("replay", self.write("lone.tar", lone), naming=["lone.tar: f/finding.json"])
        self.refused(
            "replay", self.write("other.tar", entry("f/x", b"")[0].tobuf() + bytes(1024)), naming=["no finding"]
        )
