"""What the tests of whole compiles share."""

import functools
import tempfile

from support import CommandTest, torch_python


def on(release="2.14.1"):
    return "--python", torch_python(release)


@functools.cache
def shared_temporary_folder():
    return tempfile.TemporaryDirectory()


class CompileTest(CommandTest):
    def setUp(self):
        super().setUp()
        # Inductor keeps its precompiled header there, which takes ten seconds to build.
        self.environment["TMPDIR"] = shared_temporary_folder().name
