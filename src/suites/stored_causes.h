// A stored cause is matched by names alone: its method, check, symptom and conditions. The sentences that a reader sees
// are in its headline and note. If a symptom is ever renamed, a row in stored_causes.cc brings stored ones up to date.
#pragma once

#include <string>

#include "src/engine/failure.h"
#include "src/engine/known.h"

namespace peakfuzz {

// Gives a cause from a file the names of this release.
void migrate(Cause& stored);

// Reads a known file and migrates its entries. Throws InputError, also for a name that is a near miss for a real one.
KnownFile read_known(const std::string& path);

}  // namespace peakfuzz
