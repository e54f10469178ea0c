#include "src/engine/target_spec.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz {

void TargetSpec::validate() const {
  const bool is_command = target.starts_with("exec:") && target != "exec:";
  if (!is_native() && !is_torch() && !is_command) {
    throw InputError(text("--target is {}, not native, torch or exec:COMMAND", quoted(target)));
  }
  if (!plants.empty() && !is_native()) throw InputError("--plant needs --target native");
  if (!patches.empty() && !is_torch()) throw InputError("--patch needs --target torch");
  for (const std::string& patch : patches) {
    if (!path_exists(is_folder(patch) ? patch + "/torch/_inductor" : patch))
      throw InputError(text("--patch: {} is not a file, nor a checkout of PyTorch", display(patch)));
  }
}

Json TargetSpec::json() const {
  Json object = Json::object({{"target", target}});
  if (is_native()) return object.set("plants", Json::list(plants));
  if (is_torch()) object.set("python", python).set("patches", Json::list(patches));
  object.set("folder", absolute_path(folder)).set("timeout_seconds", timeout_seconds);
  return object.set("memory_bytes", memory_bytes);
}

TargetSpec TargetSpec::from_json(const Field& object) {
  TargetSpec spec;
  spec.target = object["target"].string();
  spec.python = object.string("python", spec.python);
  spec.patches = object.strings("patches");
  spec.plants = object.strings("plants");
  // The folder is used only if it exists, because the finding may have come from another machine.
  if (const std::string folder = object.string("folder", ""); is_folder(folder)) spec.folder = folder;
  if (const auto timeout = object.find("timeout_seconds")) spec.timeout_seconds = timeout->number();
  if (const auto memory = object.find("memory_bytes")) spec.memory_bytes = memory->natural();
  return spec;
}

}  // namespace peakfuzz
