"""The worker's shortcuts must change no result."""

import dataclasses
import types
import unittest

import support  # noqa: F401 (It puts the package on the path.)
from peakfuzz._shortcuts import speed_up_local_classes

SOURCE = """
from __future__ import annotations
import dataclasses
from typing import TypedDict

def plain(scale):
    @dataclasses.dataclass
    class Item:
        size: int
        name: str
        def weight(self):
            return self.size * scale
    return Item

def with_default(default):
    @dataclasses.dataclass
    class Item:
        size: int = default
    return Item

def ordered():
    @dataclasses.dataclass(order=True)
    class Item:
        size: int
    return Item

def typed():
    class Info(TypedDict, total=False):
        size: int
    return Info(size=1)
"""


class ShortcutTest(unittest.TestCase):
    def setUp(self):
        self.module = types.ModuleType(__name__)
        exec(SOURCE, vars(self.module))
        speed_up_local_classes(self.module)

    def test_a_class_defined_again_shares_only_what_was_generated(self):
        first, second = self.module.plain(2), self.module.plain(3)
        self.assertIs(first.__init__, second.__init__)
        self.assertEqual((first(5, "a").weight(), second(5, name="a").weight()), (10, 15))
        self.assertEqual(second(5, "a"), second(5, "a"))
        self.assertNotEqual(second(5, "a"), second(5, "b"))
        self.assertNotEqual(second(5, "a"), first(5, "a"))
        self.assertEqual(dataclasses.asdict(second(5, "a")), {"size": 5, "name": "a"})
        self.assertRaises(TypeError, hash, second(5, "a"))

    def test_defaults_and_options_take_the_long_way(self):
        self.assertEqual([self.module.with_default(size)().size for size in (1, 2)], [1, 2])
        item = self.module.ordered()
        self.assertLess(item(1), item(2))

    def test_a_typed_dict_is_a_dict(self):
        self.assertIs(type(self.module.typed()), dict)
        self.assertEqual(self.module.typed(), {"size": 1})
