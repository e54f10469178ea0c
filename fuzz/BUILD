load("//tools:rules.bzl", "cc_unit")
load(":rules.bzl", "fuzz_target")

filegroup(
    name = "seeds",
    srcs = glob(["seeds/**"]),
)

cc_unit(
    name = "target",
    deps = [
        "//src/base:error",
        "//src/base:files",
        "//src/engine:libfuzzer",
        "//src/engine:suite",
        "//src/suites/schedule:suite",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    deps = [
        ":target",
        "//src/engine:corpus",
        "//src/engine:libfuzzer",
        "//src/suites/schedule:suite",
    ],
)

cc_library(
    name = "seeds_test",
    testonly = True,
    srcs = ["seeds_test.cc"],
    deps = [
        ":target",
        "//src/base:files",
        "//tools/third_party:gtest_main",
    ],
    alwayslink = True,
)

fuzz_target(name = "sorts")

fuzz_target(name = "list_overlap")

fuzz_target(name = "iterative")

fuzz_target(
    name = "tracker",
    deps = [
        "//src/base:random",
        "//src/base:text",
        "//src/memory:plan",
        "//src/memory:tracker",
        "//src/oracle",
        "//src/suites/schedule:case",
    ],
)

fuzz_target(
    name = "minimizer",
    deps = [
        "//src/base:random",
        "//src/base:text",
        "//src/engine:minimizer",
        "//src/suites/schedule:suite",
    ],
)

fuzz_target(
    name = "graph_reader",
    seeds = "fuzz/seeds/graph",
    deps = [
        "//src/base:error",
        "//src/base:files",
        "//src/graph:graph_file",
        "//src/suites/schedule:case",
        "//src/suites/schedule:suite",
    ],
)

fuzz_target(
    name = "finding_reader",
    seeds = "fuzz/seeds/finding",
    deps = ["//src/engine:finding"],
)

fuzz_target(
    name = "known_reader",
    seeds = "fuzz/seeds/known",
    deps = ["//src/engine:known"],
)

fuzz_target(
    name = "reply_reader",
    seeds = "fuzz/seeds/reply",
    deps = [
        "//src/base:field",
        "//src/base:json",
        "//src/base:random",
        "//src/suites/schedule:details",
        "//src/suites/schedule:guidance",
        "//src/suites/schedule:variants",
        "//src/suites/schedule/checks:run",
        "//src/suites/schedule/generate:small_graphs",
        "//src/targets/schedule:target",
    ],
)

fuzz_target(
    name = "program",
    seeds = "fuzz/seeds/program",
    deps = ["//src/suites/program:suite"],
)

fuzz_target(
    name = "program_reader",
    seeds = "fuzz/seeds/program",
    deps = ["//src/suites/program:suite"],
)

fuzz_target(
    name = "updater",
    seeds = "fuzz/seeds/edits",
    deps = ["//src/suites/metadata:suite"],
)

fuzz_target(
    name = "edits_reader",
    seeds = "fuzz/seeds/edits",
    deps = ["//src/suites/metadata:suite"],
)

fuzz_target(
    name = "import_reader",
    seeds = "fuzz/seeds/import",
    deps = [
        "//src/base:error",
        "//src/graph:graph_file",
        "//src/intake:importer",
    ],
)

fuzz_target(
    name = "archive_reader",
    seeds = "fuzz/seeds/archive",
    deps = [
        "//src/base:archive",
        "//src/base:files",
        "//src/base:text",
    ],
)

fuzz_target(
    name = "record_reader",
    seeds = "fuzz/seeds/record",
    deps = [
        "//src/base:error",
        "//src/base:field",
        "//src/base:json",
        "//src/engine:merger",
        "//src/intake:capture_folder",
        "//src/report:ci_formats",
        "//src/report:verdict",
    ],
)
