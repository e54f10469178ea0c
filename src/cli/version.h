#pragma once

namespace peakfuzz {

// The commit that the sources were at, or "unknown". tools/commit.bzl writes the definition.
const char* built_from_commit();

}  // namespace peakfuzz
