#include "src/engine/signature.h"

#include <sha2.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <tuple>

#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr std::size_t kSecretBytes = 32;

std::string state_folder() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state == '/') return text("{}/peakfuzz", state);
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? text("{}/.local/state/peakfuzz", home) : "";
}

// The file appears whole, and only its owner can read it. Of two runs that make it at once, one link fails.
void make_secret(const std::string& path) {
  make_folders(parent_folder(path));
  std::string staged = path + ".XXXXXX";
  const int file = mkstemp(staged.data());
  if (file < 0) return;
  std::array<char, kSecretBytes> bytes{};
  if (getentropy(bytes.data(), bytes.size()) == 0 && write(file, bytes.data(), bytes.size()) == kSecretBytes)
    std::ignore = link(staged.c_str(), path.c_str());
  close(file);
  remove_file(staged);
}

std::string read_secret() {
  const std::string folder = state_folder();
  if (folder.empty()) return "";
  const std::string path = folder + "/findings.key";
  try {
    if (!path_exists(path)) make_secret(path);
    return read_bytes(path);
  } catch (const std::runtime_error&) {
    return "";  // The run goes on, and its findings need --trust.
  }
}

}  // namespace

std::string sign(const std::vector<std::string>& parts) {
  std::string message = read_secret();
  if (message.size() < kSecretBytes) return "";
  for (const std::string& part : parts) message += text("{}:{}", part.size(), part);
  // Unlike SHA-256, SHA-384 does not let anyone extend a message that was signed.
  std::array<char, SHA384_DIGEST_STRING_LENGTH> digits{};
  return SHA384Data(reinterpret_cast<const std::uint8_t*>(message.data()), message.size(), digits.data());
}

}  // namespace peakfuzz
