// The files of web/, which the build embeds.
#pragma once

#include <string_view>

namespace peakfuzz {

std::string_view page_script();
std::string_view page_style();

}  // namespace peakfuzz
