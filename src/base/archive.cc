#include "src/base/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr std::size_t kHeaderBytes = 512;
constexpr std::size_t kMostEntries = 10'000;
constexpr std::size_t kMostFolderNameBytes = 1000;
// A folder counts this much toward the size limit, so that an archive can't fill the disk with empty ones.
constexpr std::size_t kFolderBytes = 1 << 16;

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

bool is_zip(std::string_view bytes) { return bytes.starts_with("PK\3\4"); }

// Returns null unless the bytes are a zip file, or start like a tar file. They must outlive the result.
Archive open_archive(std::string_view bytes) {
  Archive opened(archive_read_new(), archive_free);
  is_zip(bytes) ? archive_read_support_format_zip_seekable(opened.get())
                : archive_read_support_format_tar(opened.get());
  if (archive_read_open_memory(opened.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) opened.reset();
  return opened;
}

// libarchive converts a zip file's names to the thread's locale, and we run in C, which has only ASCII.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const auto kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    uselocale(kUtf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(LC_GLOBAL_LOCALE); }
};

std::string_view last_error(const Archive& tar) {
  const char* message = archive_error_string(tar.get());
  return message != nullptr ? message : "unknown error";
}

class Unpacker {
 public:
  Unpacker(const std::string& path, std::string folder)
      : source_(display(path)), file_(read_file(path)), folder_(std::move(folder)) {}

  std::vector<std::string> unpack() {
    if (file_.cut_short || (archive_ == nullptr && is_zip(file_.bytes))) fail("damaged archive: cut short");
    if (archive_ == nullptr) fail("damaged archive: entry 1 has no valid header");
    std::vector<std::string> files;
    for (std::size_t number = 1; archive_entry* entry = next_entry(number); ++number) {
      if (number > kMostEntries) fail(text("has more than the limit of {} entries", kMostEntries));
      const std::string name = checked_name(entry);
      if (is_zip(file_.bytes)) check_packing(entry, name);
      if (archive_entry_filetype(entry) != AE_IFDIR) files.push_back(extract(name, archive_entry_size(entry)));
    }
    return files;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const { throw InputError(text("{}: {}", source_, problem)); }

  // Returns null at the end of the archive.
  archive_entry* next_entry(std::size_t number) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) {
      // libarchive also accepts an archive that stops between two entries, without the blocks that mark its end.
      if (!is_zip(file_.bytes) &&
          archive_filter_bytes(archive_.get(), 0) == archive_read_header_position(archive_.get()))
        fail("damaged archive: cut short");
      return nullptr;
    }
    // A name that is not UTF-8 gets a warning.
    if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || archive_entry_pathname(entry) == nullptr)
      fail(text("damaged archive: entry {} has no valid header: {}", number, quoted(last_error(archive_))));
    return entry;
  }

  // The folder starts empty and never gets a link, so a relative name without `..` stays inside it.
  std::string checked_name(archive_entry* entry) const {
    std::string name = archive_entry_pathname(entry);
    if (name.starts_with('/') || std::ranges::contains(split(name, '/'), ".."))
      fail(text("the entry {} leads out of the archive's folder", quoted(name)));
    const auto type = archive_entry_filetype(entry);
    if ((type != AE_IFREG && type != AE_IFDIR) || archive_entry_hardlink_is_set(entry) != 0)
      fail(text("the entry {} is a link or a device, not a file", quoted(name)));
    if (parent_folder(name).size() > kMostFolderNameBytes)
      fail(text("the entry {}... lies too deep", quoted(name.substr(0, 60))));
    return name;
  }

  void check_packing(archive_entry* entry, const std::string& name) const {
    if (archive_entry_is_encrypted(entry) != 0) fail(text("the entry {} is encrypted", quoted(name)));
    const std::string_view format = archive_format_name(archive_.get());
    if (!format.ends_with("(deflation)") && !format.ends_with("(uncompressed)"))
      fail(text("the entry {} is {}, and only deflation is read; unpack the archive first", quoted(name), format));
  }

  // The archive's own size says too little, since a sparse or compressed entry can be of any size.
  void count(std::size_t bytes) {
    if (bytes > kMaxFileBytes - total_) fail("larger than the limit of 1 GiB once unpacked");
    total_ += bytes;
  }

  std::string extract(const std::string& name, std::size_t size) {
    count(size);
    std::string path = folder_ + '/' + name;
    for (std::size_t slash = folder_.size(); (slash = path.find('/', slash + 1)) != std::string::npos;) {
      if (mkdir(path.substr(0, slash).c_str(), 0700) == 0) count(kFolderBytes);
    }
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "wxe"), std::fclose);
    if (file == nullptr) fail(text("cannot unpack the entry {}: {}", quoted(name), std::strerror(errno)));
    // A zip file may hold more data than its header states, so each block is checked before it is written.
    const void* block = nullptr;
    std::size_t length = 0;
    la_int64_t offset = 0;
    for (int status = 0; (status = archive_read_data_block(archive_.get(), &block, &length, &offset)) != ARCHIVE_EOF;) {
      if (status != ARCHIVE_OK || offset + length > size)
        fail(text("damaged archive: the entry {} is cut short or corrupt", quoted(name)));
      if (length == 0) continue;
      if (std::fseek(file.get(), offset, SEEK_SET) != 0 || std::fwrite(block, length, 1, file.get()) != 1)
        fail_to_write(path);
    }
    if (std::fflush(file.get()) != 0 || ftruncate(fileno(file.get()), static_cast<off_t>(size)) != 0)
      fail_to_write(path);
    return path;
  }

  [[noreturn]] static void fail_to_write(const std::string& path) {
    throw HarnessError(text("cannot write {}: {}", display(path), std::strerror(errno)));
  }

  Utf8Locale locale_;
  std::string source_;
  FileContent file_;
  Archive archive_ = open_archive(file_.bytes);
  std::string folder_;
  std::size_t total_ = 0;
};

}  // namespace

// tools/third_party/BUILD links this in place of the codecs that we leave out. To each of their callers it means
// failure.
extern "C" int peakfuzz_absent_codec() { return -1; }

std::string tar_bytes(std::string_view folder, const std::vector<NamedText>& files) {
  constexpr time_t kYear2000 = 946'684'800;  // Some tar programs warn of a time of 0.
  const auto append = [](archive*, void* out, const void* bytes, std::size_t count) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(bytes), count);
    return static_cast<la_ssize_t>(count);
  };
  std::string out;
  const Archive tar(archive_write_new(), archive_free);
  const auto require = [&](bool succeeded) {
    if (!succeeded) throw HarnessError(text("cannot make the archive: {}", last_error(tar)));
  };
  // GNU tar's format takes a name of any length as plain bytes, whatever the locale.
  require(archive_write_set_format_gnutar(tar.get()) == ARCHIVE_OK);
  require(archive_write_open(tar.get(), &out, nullptr, append, nullptr) == ARCHIVE_OK);
  for (const NamedText& file : files) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), text("{}/{}", folder, file.name).c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_mtime(entry.get(), kYear2000, 0);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(file.content.size()));
    require(archive_write_header(tar.get(), entry.get()) == ARCHIVE_OK);
    require(archive_write_data(tar.get(), file.content.data(), file.content.size()) >= 0);
  }
  require(archive_write_close(tar.get()) == ARCHIVE_OK);
  return out;
}

bool is_archive(const std::string& path) {
  // Looking into a pipe would take its bytes.
  struct stat status{};
  if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const std::string start = read_file(path, {.first_bytes = kHeaderBytes}).bytes;
  // libarchive takes a block of zeros for an empty archive.
  return is_zip(start) || (!start.starts_with('\0') && open_archive(start) != nullptr);
}

std::vector<std::string> unpack_archive(const std::string& path, const TempFolder& into) {
  return Unpacker(path, into.path()).unpack();
}

}  // namespace peakfuzz
