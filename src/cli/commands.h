// Each command has a file of its own, with its flags and its printing. src/workflows does the work.
#pragma once

#include "src/cli/command_line.h"

namespace peakfuzz {

extern const Command kDiagnoseCommand, kFuzzCommand, kCheckCommand, kReplayCommand, kConfirmCommand, kMinimizeCommand,
    kFixCommand, kDiffCommand, kMergeCommand, kCaptureCommand, kImportCommand, kExportCommand, kEstimateCommand,
    kReorderCommand, kInspectCommand, kReportCommand, kGenerateCommand, kCorpusCommand, kListCommand;

}  // namespace peakfuzz
