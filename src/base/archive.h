// Writes and unpacks the tar files in which findings travel, and unpacks the zip files that CI systems hand out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/base/files.h"

namespace peakfuzz {

// Makes a tar file that has the files in one folder. The same files give the same bytes.
std::string tar_bytes(std::string_view folder, const std::vector<NamedText>& files);

// Whether `path` is a zip file, or a tar file that may be gzipped, under any name.
bool is_archive(const std::string& path);

// Unpacks plain files and folders, and returns the files' paths. Throws InputError for an archive that is damaged, too
// large, or has anything else: a link, a device, or a name that leads out of the folder.
std::vector<std::string> unpack_archive(const std::string& path, const TempFolder& into);

}  // namespace peakfuzz
