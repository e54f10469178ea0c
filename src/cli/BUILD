load("//tools:rules.bzl", "cc_unit")

package(default_visibility = ["//:testing"])

cc_unit(
    name = "captures",
    deps = [
        ":conclusion",
        ":console",
        ":options",
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:random",
        "//src/base:text",
        "//src/engine:campaign",
        "//src/engine:finding",
        "//src/engine:known",
        "//src/engine:suite",
        "//src/engine:summary",
        "//src/graph:graph_file",
        "//src/intake:capture_folder",
        "//src/intake:rank_comparison",
        "//src/suites",
    ],
)

cc_unit(
    name = "ci_output",
    deps = [
        ":console",
        ":options",
        ":setup",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:finding",
        "//src/report:ci_formats",
        "//src/report:verdict",
        "//src/suites",
    ],
)

cc_unit(
    name = "command",
    deps = [":options"],
)

cc_library(
    name = "command_line",
    srcs = ["command_line.cc"],
    deps = [
        ":captures",
        ":command",
        ":commands",
        ":console",
        ":options",
        ":version",
        "//src/base:error",
        "//src/base:text",
        "//src/engine:finding",
        "//tools/third_party:cli11",
    ],
)

cc_unit(
    name = "commands",
    srcs = [
        "capture.cc",
        "check.cc",
        "confirm.cc",
        "confirm_capture.cc",
        "corpus.cc",
        "diff.cc",
        "estimate.cc",
        "fuzz.cc",
        "generate.cc",
        "import.cc",
        "inspect.cc",
        "list.cc",
        "merge.cc",
        "minimize.cc",
        "reorder.cc",
        "replay.cc",
        "report.cc",
        "testing_commands.cc",
        "tool_commands.cc",
    ],
    deps = [
        ":captures",
        ":ci_output",
        ":command",
        ":comparison",
        ":conclusion",
        ":confirmation",
        ":console",
        ":graph_tool",
        ":inputs",
        ":merge_inputs",
        ":options",
        ":packed",
        ":setup",
        ":values",
        "//src/base:archive",
        "//src/base:clock",
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:campaign",
        "//src/engine:corpus",
        "//src/engine:exhaustive",
        "//src/engine:features",
        "//src/engine:finding",
        "//src/engine:guided",
        "//src/engine:known",
        "//src/engine:merger",
        "//src/engine:minimizer",
        "//src/engine:profile",
        "//src/engine:saved_summary",
        "//src/engine:summary",
        "//src/engine:triage",
        "//src/engine:trials",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/intake:capture_folder",
        "//src/intake:importer",
        "//src/intake:simulator",
        "//src/memory:estimate",
        "//src/memory:plan",
        "//src/oracle",
        "//src/oracle:optimum",
        "//src/reorder:exposure",
        "//src/reorder:methods",
        "//src/report:coverage",
        "//src/report:summary_text",
        "//src/report:verdict",
        "//src/report/pages:finding_data",
        "//src/report/pages:listings",
        "//src/report/pages:page",
        "//src/report/pages:run_page",
        "//src/suites",
        "//src/suites/schedule/checks:run",
        "//src/targets/worker",
        "//src/targets/worker:process",
    ],
)

cc_unit(
    name = "comparison",
    deps = [
        ":conclusion",
        ":graph_tool",
        ":options",
        ":setup",
        ":values",
        "//src/base:clock",
        "//src/base:json",
        "//src/base:text",
        "//src/graph",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/graph:schedule",
        "//src/memory:plan",
        "//src/oracle",
        "//src/oracle:edges",
        "//src/oracle:optimum",
        "//src/reorder:exposure",
        "//src/reorder:methods",
        "//src/report/pages:graph_data",
        "//src/targets/schedule:target",
    ],
)

cc_unit(
    name = "conclusion",
    deps = [
        ":ci_output",
        ":console",
        ":options",
        ":values",
        ":version",
        "//src/base:clock",
        "//src/base:error",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:campaign",
        "//src/engine:finding",
        "//src/engine:known",
        "//src/engine:saved_summary",
        "//src/engine:suite",
        "//src/engine:summary",
        "//src/engine:triage",
        "//src/report:summary_text",
    ],
)

cc_unit(
    name = "confirmation",
    deps = [
        ":console",
        ":inputs",
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
        "//src/targets/worker",
        "//src/targets/worker:process",
    ],
)

cc_unit(
    name = "console",
    deps = [
        "//src/base:clock",
        "//src/base:error",
        "//src/base:text",
    ],
)

cc_unit(
    name = "graph_tool",
    deps = [
        ":conclusion",
        ":options",
        ":setup",
        "//src/base:error",
        "//src/base:text",
        "//src/engine:target_spec",
        "//src/graph",
        "//src/graph:answer",
        "//src/graph:graph_file",
        "//src/reorder:methods",
        "//src/suites/schedule:forms",
        "//src/targets/schedule:target",
    ],
)

cc_unit(
    name = "inputs",
    deps = [
        ":console",
        ":options",
        ":packed",
        ":setup",
        "//src/base:error",
        "//src/base:files",
        "//src/base:text",
        "//src/engine:corpus",
        "//src/engine:failure",
        "//src/engine:finding",
        "//src/engine:suite",
        "//src/suites",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    visibility = ["//:__pkg__"],
    deps = [
        ":ci_output",
        ":command_line",
        ":console",
        ":options",
        "//src/base:clock",
        "//src/base:error",
        "//src/base:files",
        "//src/base:text",
    ],
)

cc_unit(
    name = "merge_inputs",
    deps = [
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:text",
        "//src/engine:finding",
        "//src/engine:saved_summary",
        "//src/report/pages:run_page",
        "//src/suites",
    ],
)

cc_unit(name = "options")

cc_unit(
    name = "packed",
    deps = [
        "//src/base:archive",
        "//src/base:error",
        "//src/base:files",
        "//src/base:text",
        "//src/engine:finding",
    ],
)

cc_unit(
    name = "setup",
    deps = [
        ":console",
        ":options",
        ":values",
        "//src/base:error",
        "//src/base:files",
        "//src/base:random",
        "//src/base:text",
        "//src/engine:campaign",
        "//src/engine:suite",
        "//src/engine:target_spec",
        "//src/engine:triage",
        "//src/report:summary_text",
        "//src/suites",
    ],
)

cc_unit(
    name = "values",
    deps = [
        "//src/base:error",
        "//src/base:text",
    ],
)

cc_unit(
    name = "version",
    srcs = ["@peakfuzz_commit//:commit.cc"],
)
