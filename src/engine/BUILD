load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/report:__subpackages__",
    "//src/suites:__subpackages__",
    "//src/targets:__subpackages__",
])

cc_unit(
    name = "campaign",
    deps = [
        ":failure",
        ":profile",
        ":suite",
        ":triage",
        "//src/base:clock",
    ],
)

cc_unit(
    name = "cause_counts",
    deps = [
        ":failure",
        "//src/base:field",
        "//src/base:json",
    ],
)

cc_unit(
    name = "corpus",
    deps = [
        ":campaign",
        ":failure",
        ":saved_summary",
        ":suite",
        "//src/base:error",
        "//src/base:files",
        "//src/base:random",
        "//src/base:text",
    ],
)

cc_unit(
    name = "exhaustive",
    deps = [
        ":failure",
        ":suite",
        "//src/base:error",
        "//src/base:text",
    ],
)

cc_unit(
    name = "failure",
    deps = [
        "//src/base:field",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "features",
    deps = [
        ":failure",
        "//src/base:text",
    ],
)

cc_unit(
    name = "finding",
    deps = [
        ":failure",
        ":minimizer",
        ":suite",
        ":target_spec",
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "frontier",
    deps = [
        ":failure",
        ":features",
        ":suite",
        "//src/base:random",
    ],
)

cc_unit(
    name = "guided",
    deps = [
        ":campaign",
        ":corpus",
        ":failure",
        ":leads",
        ":searcher",
        ":suite",
        ":triage",
        "//src/base:clock",
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:random",
        "//src/base:text",
    ],
)

cc_unit(
    name = "judging",
    deps = [
        ":failure",
        ":suite",
        "//src/base:error",
        "//src/base:json",
        "//src/base:mishap",
        "//src/base:text",
    ],
)

cc_unit(
    name = "known",
    deps = [
        ":failure",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "leads",
    deps = [
        ":corpus",
        ":features",
        ":minimizer",
        ":suite",
        "//src/base:clock",
        "//src/base:files",
        "//src/base:text",
    ],
)

cc_unit(
    name = "libfuzzer",
    deps = [
        ":failure",
        ":features",
        ":frontier",
        ":suite",
        "//src/base:error",
        "//src/base:random",
        "@libfuzzer//:no_main",
    ],
    alwayslink = True,  # libFuzzer finds its hooks as weak symbols.
)

cc_unit(
    name = "merger",
    deps = [
        ":cause_counts",
        ":failure",
        ":finding",
        ":suite",
        ":trials",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "minimizer",
    deps = [
        ":failure",
        ":suite",
        "//src/base:clock",
        "//src/base:text",
    ],
)

cc_unit(
    name = "profile",
    deps = [
        "//src/base:clock",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "saved_summary",
    deps = [
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "searcher",
    deps = [
        ":failure",
        ":features",
        ":leads",
        ":libfuzzer",
        ":minimizer",
        ":profile",
        ":suite",
        "//src/base:clock",
        "//src/base:error",
        "//src/base:field",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "shrinks",
    deps = [
        ":failure",
        ":suite",
    ],
)

cc_unit(
    name = "suite",
    deps = [
        ":failure",
        ":features",
        ":target_spec",
        "//src/base:files",
        "//src/base:json",
        "//src/base:random",
    ],
)

cc_unit(
    name = "summary",
    deps = [
        ":finding",
        ":known",
        ":suite",
        "//src/base:json",
    ],
)

cc_unit(
    name = "target_spec",
    deps = [
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "triage",
    deps = [
        ":cause_counts",
        ":failure",
        ":finding",
        ":known",
        ":minimizer",
        ":profile",
        ":suite",
        ":trials",
        "//src/base:clock",
        "//src/base:files",
        "//src/base:text",
    ],
)

cc_unit(
    name = "trials",
    deps = [
        ":failure",
        "//src/base:field",
        "//src/base:json",
    ],
)

cc_gtest(
    name = "triage_test",
    deps = [
        ":campaign",
        ":minimizer",
        ":triage",
        ":trials",
        "//src/base:clock",
    ],
)
