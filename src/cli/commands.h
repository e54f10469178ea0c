#pragma once

#include "src/cli/command.h"
#include "src/cli/options.h"

namespace peakfuzz {

// In the order of --help.
void add_testing_commands(Commands& commands);
void add_tool_commands(Commands& commands);

// One file each. They throw InputError and HarnessError.
ExitCode fuzz_command(const Options& options);
ExitCode check_command(const Options& options);
ExitCode replay_command(const Options& options);
ExitCode confirm_command(const Options& options);
ExitCode minimize_command(const Options& options);
ExitCode diff_command(const Options& options);
ExitCode merge_command(const Options& options);
ExitCode capture_command(const Options& options);
ExitCode import_command(const Options& options);
ExitCode export_command(const Options& options);
ExitCode estimate_command(const Options& options);
ExitCode reorder_command(const Options& options);
ExitCode inspect_command(const Options& options);
ExitCode report_command(const Options& options);
ExitCode generate_command(const Options& options);
ExitCode corpus_command(const Options& options);
ExitCode list_command(const Options& options);

}  // namespace peakfuzz
