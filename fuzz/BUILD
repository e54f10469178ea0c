load("//tools:rules.bzl", "cc_own_library")
load(":rules.bzl", "fuzz_target")

filegroup(
    name = "seeds",
    srcs = glob(["seeds/**"]),
)

cc_own_library(
    name = "target",
    srcs = ["target.cc"],
    hdrs = ["target.h"],
    deps = [
        "//src/base:archive",
        "//src/engine/guided",
        "//src/report",
        "//src/suites",
        "//src/suites/schedule/intake",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    deps = [":target"],
)

cc_library(
    name = "seeds_test",
    testonly = True,
    srcs = ["seeds_test.cc"],
    deps = [
        ":target",
        "//tools/third_party:gtest_main",
    ],
    alwayslink = True,
)

fuzz_target(name = "sorts")

fuzz_target(name = "list_overlap")

fuzz_target(name = "iterative")

fuzz_target(name = "tracker")

fuzz_target(name = "minimizer")

fuzz_target(
    name = "graph_reader",
    seeds = "fuzz/seeds/graph",
)

fuzz_target(
    name = "finding_reader",
    seeds = "fuzz/seeds/finding",
)

fuzz_target(
    name = "known_reader",
    seeds = "fuzz/seeds/known",
)

fuzz_target(
    name = "reply_reader",
    seeds = "fuzz/seeds/reply",
)

fuzz_target(
    name = "program",
    seeds = "fuzz/seeds/program",
)

fuzz_target(
    name = "program_reader",
    seeds = "fuzz/seeds/program",
)

fuzz_target(
    name = "updater",
    seeds = "fuzz/seeds/edits",
)

fuzz_target(
    name = "edits_reader",
    seeds = "fuzz/seeds/edits",
)

fuzz_target(
    name = "interpreter",
    seeds = "fuzz/seeds/function",
)

fuzz_target(
    name = "function_reader",
    seeds = "fuzz/seeds/function",
)

fuzz_target(
    name = "import_reader",
    seeds = "fuzz/seeds/import",
)

fuzz_target(
    name = "archive_reader",
    seeds = "fuzz/seeds/archive",
)

fuzz_target(
    name = "record_reader",
    seeds = "fuzz/seeds/record",
)
