#include "src/engine/signature.h"

#include <sha2.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <tuple>

#include "src/base/error.h"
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
  if (file < 0) throw HarnessError(text("cannot write {}: {}", display(path), std::strerror(errno)));
  std::array<char, kSecretBytes> bytes{};
  if (getentropy(bytes.data(), bytes.size()) == 0 && write(file, bytes.data(), bytes.size()) == kSecretBytes)
    std::ignore = link(staged.c_str(), path.c_str());
  close(file);
  remove_file(staged);
}

std::string read_secret() {
  const std::string folder = state_folder();
  if (folder.empty()) throw HarnessError("neither XDG_STATE_HOME nor HOME is an absolute path");
  const std::string path = folder + "/findings.key";
  if (!path_exists(path)) make_secret(path);
  std::string secret = read_bytes(path);
  if (secret.size() < kSecretBytes) throw HarnessError(text("{} is cut short", display(path)));
  return secret;
}

}  // namespace

std::string why_cannot_sign() {
  try {
    read_secret();
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

std::string sign(const std::vector<std::string>& parts) {
  if (!why_cannot_sign().empty()) return "";  // The run goes on, and its findings need --trust.
  std::string message = read_secret();
  for (const std::string& part : parts) message += text("{}:{}", part.size(), part);
  // Unlike SHA-256, SHA-384 does not let anyone extend a message that was signed.
  std::array<char, SHA384_DIGEST_STRING_LENGTH> digits{};
  return SHA384Data(reinterpret_cast<const std::uint8_t*>(message.data()), message.size(), digits.data());
}

}  // namespace peakfuzz
