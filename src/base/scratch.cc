#include "src/base/scratch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <string_view>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStaging = ".staging-";
constexpr std::string_view kTemp = "peakfuzz-";  // src/python/peakfuzz/_property/scratch.py makes such folders too.
constexpr std::string_view kUnique = "XXXXXX";
constexpr std::size_t kBootDigits = 8;
// No write takes this long, so staging of that age is abandoned whichever machine made it.
constexpr std::time_t kLongestWriteSeconds = 86'400;

struct Registry {
  std::mutex mutex;
  std::map<std::string, int> locks;  // The descriptor of each folder that this process has.
  std::set<std::string> cleared;
};

// It is never destroyed, because a static TempFolder may outlive it.
Registry& registry() {
  static auto* const kRegistry = new Registry;
  return *kRegistry;
}

// Empty where /proc is missing.
const std::string& boot_id() {
  static const std::string kId = [] {
    std::string id;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
    return id.substr(0, kBootDigits);
  }();
  return kId;
}

std::string temp_root() {
  const char* base = std::getenv("TMPDIR");
  return absolute_path(base != nullptr && *base != 0 ? base : "/tmp");
}

void remove_tree(const std::string& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

int open_to_lock(const std::string& path) { return open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC); }

// `id` is what follows the prefix in a name.
bool is_from_this_boot(std::string_view id) {
  return !boot_id().empty() && id.size() == kBootDigits + 1 + kUnique.size() && id.starts_with(boot_id() + '-');
}

// Staging has been named both BOOT-UNIQUE and PID-SERIAL.
bool is_staging_id(std::string_view id) {
  const std::string_view first = id.substr(0, id.find('-'));
  if (first.empty() || first.size() + 1 >= id.size()) return false;
  const std::string_view second = id.substr(first.size() + 1);
  const auto has_only = [](std::string_view part, std::string_view letters) {
    return part.find_first_not_of(letters) == std::string_view::npos;
  };
  return (first.size() == kBootDigits && has_only(first, "0123456789abcdef") && second.size() == kUnique.size()) ||
         (has_only(first, "0123456789") && has_only(second, "0123456789"));
}

void remove_if_abandoned(const std::string& path, std::time_t least_age) {
  const int descriptor = open_to_lock(path);
  if (descriptor < 0) return;
  struct stat status{};
  const bool is_ours = fstat(descriptor, &status) == 0 && status.st_uid == geteuid();
  const bool is_old = least_age == 0 || std::time(nullptr) - status.st_mtime > least_age;
  if (is_ours && is_old && flock(descriptor, LOCK_EX | LOCK_NB) == 0) remove_tree(path);
  close(descriptor);
}

void clear_abandoned(const std::string& folder, std::string_view prefix) {
  {
    const std::scoped_lock lock(registry().mutex);
    if (!registry().cleared.insert(text("{}/{}", folder, prefix)).second) return;
  }
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with(prefix)) continue;
    const std::string_view id = std::string_view(name).substr(prefix.size());
    if (is_from_this_boot(id)) {
      remove_if_abandoned(entry->path().string(), 0);
    } else if (prefix == kStaging && is_staging_id(id)) {
      remove_if_abandoned(entry->path().string(), kLongestWriteSeconds);
    }
  }
}

// `purpose` is the path that an error names.
std::string make_scratch(const std::string& folder, std::string_view prefix, const std::string& purpose) {
  clear_abandoned(folder, prefix);
  const std::scoped_lock lock(registry().mutex);
  // Another process may clear the new folder before it is locked. Then we make another.
  for (;;) {
    std::string path = text("{}/{}{}-{}", folder, prefix, boot_id(), kUnique);
    const bool made = mkdtemp(path.data()) != nullptr;
    const int descriptor = made ? open_to_lock(path) : -1;
    if (descriptor < 0 && made && errno == ENOENT) continue;
    if (descriptor < 0) throw HarnessError(text("cannot write {}: {}", display(purpose), std::strerror(errno)));
    // Where there are no locks this fails, and so does every attempt to clear the folder.
    flock(descriptor, LOCK_EX);
    if (path_exists(path)) return registry().locks.emplace(path, descriptor).first->first;
    close(descriptor);
  }
}

void remove_scratch(const std::string& path) {
  remove_tree(path);
  const std::scoped_lock lock(registry().mutex);
  close(registry().locks.extract(path).mapped());
}

}  // namespace

TempFolder::TempFolder() : path_(make_scratch(temp_root(), kTemp, temp_root())) {}

TempFolder::~TempFolder() { remove_scratch(path_); }

StagingFolder::StagingFolder(const std::string& target)
    : path_(make_scratch(parent_folder(target), kStaging, target)) {}

StagingFolder::~StagingFolder() { remove_scratch(path_); }

int commit_staged(const std::function<int()>& renames) {
  const std::scoped_lock lock(registry().mutex);
  return renames();
}

void clear_abandoned_staging(const std::string& folder) { clear_abandoned(folder, kStaging); }

void clear_abandoned_temp_folders() { clear_abandoned(temp_root(), kTemp); }

void share_with_children(const TempFolder& folder) {
  const std::scoped_lock lock(registry().mutex);
  fcntl(registry().locks.at(folder.path()), F_SETFD, 0);
}

void remove_scratch_before_exit() {
  registry().mutex.lock();
  for (const auto& [path, descriptor] : registry().locks) remove_tree(path);
}

}  // namespace peakfuzz
