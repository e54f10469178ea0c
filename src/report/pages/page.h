// A page is one HTML file: the style, the script, and the data that the script lays out. The script puts a user's text
// into text nodes only, so this file holds all the escaping there is.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "src/base/json.h"

namespace peakfuzz {

inline constexpr const char* kIndexFile = "index.html";

enum class PageKind : std::uint8_t { kInspection, kRun };

std::string page_html(PageKind kind, std::string_view title, const Json& data);

// Whether the folder's index.html is a page of this kind.
bool has_index(const std::string& folder, PageKind kind);

// Writes the folder's index.html. One that is there, and is not a page of this kind, is first renamed: the result is
// its new path, or empty.
std::string write_index(const std::string& folder, PageKind kind, std::string_view html);

}  // namespace peakfuzz
