#include "src/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "src/base/error.h"
#include "src/base/scratch.h"
#include "src/base/streams.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const std::string& path, int error) {
  throw HarnessError(text("cannot write {}: {}", display(path), std::strerror(error)));
}

// Closes the descriptor, which may be the result of a call that failed. Returns errno, or 0.
int write_and_close(int descriptor, std::string_view content) {
  if (descriptor < 0) return errno;
  int error = 0;
  while (!content.empty() && error == 0) {
    const ssize_t count = write(descriptor, content.data(), content.size());
    if (count >= 0) content.remove_prefix(count);
    if (count < 0 && errno != EINTR) error = errno;
  }
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

int write_in_place(const std::string& path, std::string_view content) {
  return write_and_close(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), content);
}

// Returns errno, or 0.
int write_and_rename(const std::string& staged, const std::string& path, std::string_view content) {
  if (const int error = write_in_place(staged, content); error != 0) return error;
  return commit_staged([&] { return rename(staged.c_str(), path.c_str()) == 0 ? 0 : errno; });
}

std::string gzip(std::string_view content) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string packed(deflateBound(&stream, content.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(content.data());
  stream.avail_in = static_cast<uInt>(content.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

// Afterwards `staged` holds the old folder, if there was one. Returns errno, or 0.
int swap_in(const std::string& staged, const std::string& aside, const std::string& path) {
  if (rename(staged.c_str(), path.c_str()) == 0) return 0;
  if (errno != ENOTEMPTY && errno != EEXIST) return errno;
  if (renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, path.c_str(), RENAME_EXCHANGE) == 0) return 0;
  // Network file systems lack the exchange. The folder is then absent for a moment, but never partial.
  if (rename(path.c_str(), aside.c_str()) != 0 || rename(staged.c_str(), path.c_str()) != 0) return errno;
  return rename(aside.c_str(), staged.c_str()) == 0 ? 0 : errno;
}

}  // namespace

void write_file(const std::string& path, std::string_view content) {
  const std::string packed = path.ends_with(".gz") ? gzip(content) : "";
  if (!packed.empty()) content = packed;
  if (const auto descriptor = inherited_descriptor(path)) {
    if (const int error = write_and_close(dup(*descriptor), content); error != 0) fail_to_write(path, error);
    return;
  }
  std::error_code ignored;
  // A device or a pipe can't be replaced, and a link must keep pointing at the file.
  const bool special = fs::is_other(path, ignored);
  const fs::path real = fs::is_symlink(path, ignored) ? fs::canonical(path, ignored) : fs::path();
  const std::string target = real.empty() ? path : real.string();
  const int error = special ? write_in_place(path, content)
                            : write_and_rename(StagingFolder(target).path_of("file"), target, content);
  if (error != 0) fail_to_write(path, error);
}

void write_folder(const std::string& path, const std::vector<NamedText>& files) {
  make_folders(parent_folder(path));
  const StagingFolder staging(without_final_slash(path));
  const std::string staged = staging.path_of("folder");
  int error = mkdir(staged.c_str(), 0777) == 0 ? 0 : errno;
  for (const NamedText& file : files) {
    if (error == 0) error = write_and_rename(staging.path_of("file"), staged + "/" + file.name, file.content);
  }
  if (error == 0) error = commit_staged([&] { return swap_in(staged, staging.path_of("aside"), path); });
  remove_file(staged + "/" + files.back().name);
  if (error != 0) fail_to_write(path, error);
}

void remove_folder(const std::string& path, const std::string& marker) {
  if (!path_exists(path)) return;
  const StagingFolder staging(without_final_slash(path));
  const std::string staged = staging.path_of("folder");
  if (rename(path.c_str(), staged.c_str()) == 0) remove_file(staged + "/" + marker);
}

void require_writable_folder(const std::string& folder) {
  std::string existing = absolute_path(folder);
  while (!path_exists(existing) && existing != "/") existing = parent_folder(existing);
  if (!is_folder(existing))
    throw InputError(text("cannot write in {}: {} is not a folder", display(folder), display(existing)));
  if (access(existing.c_str(), W_OK | X_OK) != 0) {
    throw InputError(text("cannot write in {}: {}", display(folder), std::strerror(errno)));
  }
  clear_abandoned_staging(folder);
}

void require_writable_file(const std::string& path) {
  if (path == "-") return;
  if (is_folder(path)) throw InputError(text("cannot write {}: it is a folder", display(path)));
  if (path_exists(path)) return;
  require_writable_folder(parent_folder(path));
  make_folders(parent_folder(path));
}

void make_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail_to_write(path, error.value());
}

void remove_file(const std::string& path) { unlink(path.c_str()); }

bool path_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::string unused_path(const std::string& stem, std::string_view suffix) {
  std::string path = text("{}{}", stem, suffix);
  for (int serial = 2; path_exists(path); ++serial) path = text("{}-{}{}", stem, serial, suffix);
  return path;
}

std::string absolute_path(const std::string& path) { return fs::absolute(path.empty() ? "." : path).string(); }

std::string without_final_slash(std::string path) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::string source_name(const std::string& path) { return path == "-" ? "standard input" : display(path); }

std::string parent_folder(const std::string& path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

std::string file_name(const std::string& path) { return fs::path(path).filename().string(); }

std::vector<std::string> files_under(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code vanished;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(vanished)) {
      files.push_back(entry->path().string());
    }
  }
  if (error) throw InputError(text("{}: cannot list: {}", display(folder), error.message()));
  std::ranges::sort(files);
  return files;
}

}  // namespace peakfuzz
