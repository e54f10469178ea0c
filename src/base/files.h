// Paths are strings here, which keeps <filesystem> out of most files.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace peakfuzz {

inline constexpr std::size_t kMaxFileBytes = std::size_t{1} << 30;

// The UTF-8 text of a file that may be gzipped, start with a BOM, or be UTF-16. "-" is standard input.
// Throws InputError.
std::string read_text(const std::string& path);
// The same for bytes in memory.
std::string decode_text(std::string bytes, std::string_view source);

// Afterwards the file is whole or unchanged. A name that ends in .gz is compressed. Throws HarnessError.
void write_file(const std::string& path, std::string_view content);

struct NamedText {
  std::string name;
  std::string content;
};

// Creates or replaces the folder in one step. The last file is written last and removed first, so a folder that has it
// is whole, even one that a kill left half-staged. Throws HarnessError.
void write_folder(const std::string& path, const std::vector<NamedText>& files);
// Removes a folder of write_folder() in one step. `marker` names its last file.
void remove_folder(const std::string& path, const std::string& marker);

// Throws InputError unless files can be created in `folder`, which need not exist yet.
void require_writable_folder(const std::string& folder);
void make_folders(const std::string& path);
void remove_file(const std::string& path);
bool path_exists(const std::string& path);
bool is_folder(const std::string& path);
// `stem`, or else the first of stem-2, stem-3, ... that does not exist, so that no earlier run is overwritten.
std::string unused_path(const std::string& stem);
std::string absolute_path(const std::string& path);
std::string parent_folder(const std::string& path);
std::string file_name(const std::string& path);
// The files under a folder at any depth, sorted, without hidden ones.
std::vector<std::string> files_under(const std::string& folder);

// A private folder that is removed with this object.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace peakfuzz
