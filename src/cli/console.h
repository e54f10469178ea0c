// Results go to standard output. Progress and messages go to standard error.
#pragma once

#include <string_view>

namespace peakfuzz {

// Throws HarnessError if it can't.
void print(std::string_view result);

void say(std::string_view message);

// Rewrites one line on a terminal. A log gets a line every few seconds.
void show_progress(std::string_view line);

}  // namespace peakfuzz
