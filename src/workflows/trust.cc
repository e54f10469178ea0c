#include "src/workflows/trust.h"

#include <vector>

#include "src/base/text.h"
#include "src/engine/signature.h"

namespace peakfuzz {
namespace {

std::string why_not_own() {
  const std::string why = why_cannot_sign();
  if (why.empty()) return "it was not written by your peakfuzz, or has changed since";
  return text(
      "peakfuzz can't tell whether it is yours, since it has no secret to sign with ({}; XDG_STATE_HOME names "
      "the folder for one)",
      why);
}

}  // namespace

NeedsTrust::NeedsTrust(const std::string& path, std::string_view wish, std::string_view alternative)
    : InputError(text("{} wants to {}, but {}. Nothing of it was run. {}If you trust it:", display(path), wish,
                      why_not_own(), alternative)) {}

void require_trust(const StoredFinding& finding, const std::string& path, const TestOptions& test, TargetSpec& target) {
  if (target.is_native() || test.trust || is_own(finding)) return;
  const TargetChoice& given = test.target;
  if (!target.is_torch() && given.target.empty()) {
    throw NeedsTrust(path, "run the command " + quoted(target.target.substr(target.target.find(':') + 1)),
                     "--target names a target of your own. ");
  }
  std::vector<std::string> wanted;
  if (target.is_torch() && given.python.empty() && target.python != TargetChoice().spec().python)
    wanted.push_back("the interpreter " + quoted(target.python));
  if (given.patches.empty()) {
    for (const std::string& patch : target.patches) wanted.push_back("the patch " + quoted(patch));
  }
  if (!wanted.empty()) {
    throw NeedsTrust(path, "run " + join(wanted, " and "),
                     "--python PATH --target torch runs it on a PyTorch of your own, without patches. ");
  }
  // The folder would decide what a relative path or an import finds.
  target.folder.clear();
}

}  // namespace peakfuzz
