// Keeps the file that -o names from replacing other data of peakfuzz's.
#pragma once

#include <string>
#include <string_view>

namespace peakfuzz {

// The format that the file states. Empty unless it is a case, a known file or the like.
std::string own_format(const std::string& path);

// Throws InputError if the file states another of peakfuzz's formats than `written`, which may be empty.
void refuse_other_format(const std::string& path, std::string_view written);

}  // namespace peakfuzz
