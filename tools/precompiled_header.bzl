"""Precompiles a header with the very flags of the build, which clang requires of whoever uses it."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _precompiled_header_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain, requested_features = ctx.features)
    output = ctx.actions.declare_file(ctx.label.name + ".pch")

    # Without timestamps, the result is the same in every sandbox and can be cached.
    flags = ["-x", "c++-header", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]
    action = dict(feature_configuration = features, action_name = "c++-compile")
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        source_file = "-",
        output_file = output.path,
        use_pic = True,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + flags,
    )

    # The header comes on standard input. Given its path, clang would record an absolute one, which Bazel refuses.
    ctx.actions.run_shell(
        command = '"$@" < ' + ctx.file.header.path,
        arguments = [cc_common.get_tool_for_action(**action)] +
                    cc_common.get_memory_inefficient_command_line(variables = variables, **action),
        use_default_shell_env = True,
        inputs = depset([ctx.file.header], transitive = [toolchain.all_files]),
        outputs = [output],
        mnemonic = "PrecompileHeader",
    )
    return CcInfo(compilation_context = cc_common.create_compilation_context(headers = depset([output])))

precompiled_header = rule(
    _precompiled_header_impl,
    attrs = {
        "header": attr.label(allow_single_file = [".h"]),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
