// The compile suite: whole compiles of tensor functions, against an interpreter and eager mode.
#pragma once

#include "src/engine/suite.h"

namespace peakfuzz::compile {

const SuiteKind& suite_kind();

}  // namespace peakfuzz::compile
