// Paths are strings here, which keeps <filesystem> out of most files.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace peakfuzz {

inline constexpr std::size_t kMaxFileBytes = std::size_t{1} << 30;

struct ReadOptions {
  bool gunzip = true;  // Whether to unpack a file that is gzipped, whatever its name.
  std::size_t first_bytes = std::string::npos;
};

struct FileContent {
  std::string bytes;
  bool cut_short = false;  // The gzip data ended too early, and these are the bytes before that point.
};

// Reads a file, or standard input for "-". Throws InputError if it can't, or if there is more than kMaxFileBytes.
FileContent read_file(const std::string& path, ReadOptions options = {});
// Reads a file exactly as it is, to copy it.
std::string read_bytes(const std::string& path);
// Reads UTF-8 text, which may be gzipped or start with a byte order mark.
std::string read_text(const std::string& path);
// The same for a log, which is of use even if it was cut short.
FileContent read_partial_text(const std::string& path);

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
// The same for one file, whose folder it creates. With this, a long run fails before it starts and not at its end.
void require_writable_file(const std::string& path);
void make_folders(const std::string& path);
void remove_file(const std::string& path);
bool path_exists(const std::string& path);
bool is_folder(const std::string& path);
// `stem`, or else the first of stem-2, stem-3, ... that does not exist, so that no earlier run is overwritten.
std::string unused_path(const std::string& stem, std::string_view suffix = "");
std::string absolute_path(const std::string& path);
std::string without_final_slash(std::string path);
// How messages name a path, or standard input for "-".
std::string source_name(const std::string& path);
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
