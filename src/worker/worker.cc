#include "src/worker/worker.h"

#include <algorithm>
#include <mutex>

#include "src/base/activity.h"
#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/text.h"
#include "src/engine/profile.h"
#include "src/worker/python_package.h"

namespace peakfuzz {
namespace {

constexpr int kProtocol = 1;
constexpr const char* kNoise = "the worker printed noise";
// Importing PyTorch from a cold network disk takes minutes.
constexpr double kTorchStartSeconds = 300;
constexpr double kCommandStartSeconds = 30;

// Null unless the line is a JSON object.
Json parse_message(const std::string& line) {
  try {
    Json message = parse_json(line, "");
    return message.is_object() ? std::move(message) : Json();
  } catch (const InputError&) {
    return {};
  }
}

std::string with_tail(std::string message, const Process& process) {
  if (!process.stderr_tail().empty()) message += "\nIts standard error ended with:\n" + process.stderr_tail();
  while (message.ends_with('\n')) message.pop_back();
  return message;
}

std::string string_in(const Json& message, std::string_view key) {
  const Json* value = message.find(key);
  if (value == nullptr || value->is_null()) return "";
  return value->as<std::string>() != nullptr ? *value->as<std::string>() : value->line();
}

// The words that an error starts with, up to the first that could be a name or a figure of this one case.
std::string opening_words(const std::string& error) {
  constexpr std::size_t kMostWords = 6;
  std::vector<std::string> lines = split(error, '\n');
  std::erase(lines, "");
  if (lines.empty()) return "";
  std::vector<std::string> words = split(error.starts_with("Traceback") ? lines.back() : lines.front(), ' ');
  const auto varies = [](const std::string& word) {
    return word.find_first_of("0123456789'\"[({") != std::string::npos;
  };
  words.resize(std::min<std::size_t>(kMostWords, std::ranges::find_if(words, varies) - words.begin()));
  return join(words, " ").substr(0, 80);
}

std::string crash_place(const Json& reply) {
  const std::string exception = string_in(reply, "exception");
  const std::string frame = string_in(reply, "frame");
  if (exception.empty() && frame.empty())
    return "answers with the error " + quoted(opening_words(string_in(reply, "error")) + "...");
  return text("raises {}{}", exception.empty() ? "an error" : exception, frame.empty() ? "" : " in " + frame);
}

}  // namespace

std::shared_ptr<const TempFolder> unpack_python_package() {
  static std::mutex mutex;
  static std::weak_ptr<const TempFolder> shared;
  const std::scoped_lock lock(mutex);
  if (auto folder = shared.lock()) return folder;
  auto folder = std::make_shared<const TempFolder>();
  for (const EmbeddedFile& file : python_package()) {
    if (file_name(std::string(file.path)).starts_with("case")) continue;  // Only this side reads those.
    const std::string path = text("{}/{}", folder->path(), file.path);
    make_folders(parent_folder(path));
    write_file(path, file.content);
  }
  shared = folder;
  return folder;
}

Worker::Worker(TargetSpec spec, std::string_view suite) : spec_(std::move(spec)) {
  if (spec_.is_torch()) {
    package_ = unpack_python_package();
    command_ = {spec_.python, "-B", package_->path() + "/peakfuzz/worker.py", "--suite", std::string(suite)};
    command_.insert(command_.end(), {"--bugs", package_->path() + "/bugs"});
    for (const std::string& patch : spec_.patches) command_.insert(command_.end(), {"--patch", absolute_path(patch)});
  } else {
    command_ = {"/bin/sh", "-c", spec_.target.substr(spec_.target.find(':') + 1)};
  }
  start();
}

void Worker::start() {
  const std::string who = spec_.is_torch() ? "the PyTorch worker" : "the worker " + quoted(command_.back());
  const std::string advice =
      spec_.is_torch() ? "\nGive --python an interpreter that has torch. In a checkout, `tools/torch 2.14.1` makes one."
                       : "\ndocs/protocol.md says what a worker must print first.";
  try {
    process_ = std::make_unique<Process>(Process::Options{command_, spec_.folder, spec_.memory_bytes, spec_.verbose});
  } catch (const HarnessError& error) {
    throw HarnessError(error.what() + advice);
  }
  const Activity starting("starting " + who);
  const double deadline =
      now_seconds() + std::max(spec_.is_torch() ? kTorchStartSeconds : kCommandStartSeconds, spec_.timeout_seconds);
  // A launcher's banner before the first message belongs to no case, so it is passed over.
  std::string line;
  std::string last_line;
  for (hello_ = {}; hello_.find("protocol") == nullptr; hello_ = parse_message(line)) {
    last_line = line;
    const Process::Event event = process_->receive(line, deadline - now_seconds(), true);
    if (event == Process::Event::kLine && now_seconds() < deadline) continue;
    std::string problem = text("{} {} before its first message", who, process_->describe(event));
    if (!last_line.empty()) problem += "; its last line was " + quoted(last_line.substr(0, 200));
    throw HarnessError(with_tail(problem, *process_) + advice);
  }
  if (const std::string why = string_in(hello_, "unavailable"); !why.empty()) throw HarnessError(why);
  try {
    const std::string label = "the first message of " + who;
    const Field hello(hello_, label);
    if (hello["protocol"].integer() != kProtocol)
      hello["protocol"].fail("is not 1, the only one that this peakfuzz speaks");
    name_ = display(hello.string("name", "worker"));
    if (const std::string version = string_in(hello_, "version"); !version.empty()) name_ += " " + display(version);
    extensions_ = hello.strings("extensions");
    Tally::from_json(hello);
  } catch (const InputError& error) {
    throw HarnessError(error.what());
  }
}

bool Worker::has(std::string_view extension) const { return std::ranges::contains(extensions_, extension); }

std::vector<Reply> Worker::ask(std::size_t count, const RequestText& request_text, double seconds) {
  const InPhase waiting(Phase::kTarget);
  try {
    return exchange(count, request_text, seconds, true);
  } catch (const Interrupted&) {
    abandoned_ = true;
    throw;
  }
}

Reply Worker::ask_aside(const std::string& members) {
  constexpr double kSecondsWhenBusy = 1;
  const TargetError not_run = {TargetError::Type::kNotRun, "", "the run was cut short"};
  try {
    const double seconds = abandoned_ ? kSecondsWhenBusy : std::max(60.0, spec_.timeout_seconds);
    Reply reply = exchange(1, [&](std::size_t, bool) { return members; }, seconds, false).front();
    if (abandoned_ && reply.error && reply.error->type == TargetError::Type::kTimeout) reply.error = not_run;
    return reply;
  } catch (const Interrupted&) {
    abandoned_ = true;
    return {{}, not_run};
  }
}

std::string Worker::repro(std::string_view check, const Json& evidence, const std::string& members) {
  if (!has("repro")) return "";
  const Reply reply =
      ask_aside(text(R"("op": "repro", "check": {}, "evidence": {}, {})", quoted(check), evidence.line(), members));
  if (reply.error && reply.error->type == TargetError::Type::kNotRun) return "";
  const Json* script = reply.body.find("script");
  if (script != nullptr && script->as<std::string>() != nullptr) return *script->as<std::string>();
  throw HarnessError(
      text("{} wrote no repro script: {}", name_, reply.error ? reply.error->message : reply.body.line()));
}

std::vector<Reply> Worker::exchange(std::size_t count, const RequestText& request_text, double seconds,
                                    bool interruptible) {
  if (interruptible) stop_waiting_if_due();
  std::vector<Reply> replies;
  std::size_t sent = 0;
  bool continues = false;
  const std::uint64_t first_id = next_id_;
  next_id_ += count;
  while (replies.size() < count) {
    if (process_ == nullptr) {
      if (abandoned_) throw Interrupted();
      try {
        start();
      } catch (const Interrupted&) {
        process_.reset();
        throw;
      }
      sent = replies.size();
      continues = false;
    }
    for (const std::size_t until = has("batch") ? count : replies.size() + 1; sent < until; ++sent) {
      const std::string fixes = in_force.empty() ? "" : text("\"fixes\": {}, ", Json::list(in_force).line());
      process_->send(text("{{\"id\": {}, {}{}}}\n", first_id + sent, fixes, request_text(sent, continues)));
      continues = true;
    }
    replies.push_back(receive(first_id + replies.size(), seconds, interruptible));
    if (const auto& error = replies.back().error; error && error->type == TargetError::Type::kTimeout) {
      replies.resize(count, {{}, TargetError{TargetError::Type::kNotRun}});
    }
  }
  return replies;
}

Reply Worker::lose_process(TargetError error) {
  error.message = with_tail(std::move(error.message), *process_);
  process_.reset();
  ++restarts_;
  return {{}, std::move(error)};
}

Reply Worker::receive(std::uint64_t id, double seconds, bool interruptible) {
  using enum TargetError::Type;
  std::string line;
  Json message;
  const double deadline = now_seconds() + seconds;
  // Replies to requests that were abandoned may still arrive.
  for (bool stale = true; stale;) {
    switch (process_->receive(line, deadline - now_seconds(), interruptible)) {
      case Process::Event::kEnded:
        return lose_process({kCrash, "the worker " + process_->ending(), text("The worker {}.", process_->ending())});
      case Process::Event::kTimeout:
        return lose_process({kTimeout, "no answer", text("The worker gave no answer in {:.3g} s.", seconds), seconds});
      case Process::Event::kOutOfMemory:
        return lose_process({kCrash, "the worker ran out of memory",
                             text("The worker held more than --worker-memory ({} MiB).", spec_.memory_bytes >> 20)});
      case Process::Event::kEndlessLine:
        return lose_process({kCrash, kNoise, text("The worker {}.", process_->describe(Process::Event::kEndlessLine))});
      case Process::Event::kLine:
        break;
    }
    message = parse_message(line);
    stale = abandoned_ && message.find("id") != nullptr && *message.find("id") != Json(id);
  }
  if (message.find("id") == nullptr || *message.find("id") != Json(id)) {
    return lose_process(
        {kCrash, kNoise,
         text("In place of the reply to request {}, the worker printed {}.", id, quoted(line.substr(0, 200)))});
  }
  if (const std::string why = string_in(message, "unsupported"); !why.empty()) {
    throw HarnessError(text("{} could not be driven: {}", name_, why));
  }
  const Json* error = message.find("error");
  if (error == nullptr || error->is_null()) return {std::move(message), std::nullopt};
  TargetError raised = {kCrash, crash_place(message), string_in(message, "error")};
  if (std::string exception = string_in(message, "exception"); !exception.empty())
    raised.exception = std::move(exception);
  if (std::string frame = string_in(message, "frame"); !frame.empty()) raised.frame = std::move(frame);
  return {std::move(message), std::move(raised)};
}

Json Worker::ask_about_fixes(const std::string& members) {
  Reply reply = ask(1, [&](std::size_t, bool) { return members; }, kTorchStartSeconds).front();
  if (reply.error) throw HarnessError(text("{} could not load the fixes: {}", name_, reply.error->message));
  return std::move(reply.body);
}

FixFit Worker::fit() {
  const Json body = ask_about_fixes(R"("op": "fit")");
  const Field reply(body, "the worker's reply");
  FixFit fit = {.fitting = reply.strings("fitting"), .sources = Tally::from_json(reply).sources};
  for (const std::string& name : reply["misfits"].keys()) fit.misfits[name] = reply["misfits"][name].string();
  return fit;
}

std::string Worker::as_diff(const std::vector<std::string>& names) {
  const Json body = ask_about_fixes(text(R"("op": "diff", "names": {})", Json::list(names).line()));
  return Field(body, "the worker's reply")["diff"].string();
}

Tally Worker::tally(bool with_coverage) {
  const Tally declared = Tally::from_json(Field(hello_, ""));
  Tally tally = {.target = name_, .not_tested = declared.not_tested, .sources = declared.sources};
  if (restarts_ != 0) tally.counts["workers"]["restarts"] = restarts_;
  if (!has("status")) return tally;
  const Reply reply = ask_aside(text(R"("op": "status", "cover": {})", with_coverage));
  if (reply.error) return tally;
  try {
    const Field status(reply.body, "the worker's status");
    for (const Field& patched : status.items("patched")) {
      tally.counts["patched"][patched["name"].string()] += patched["calls"].natural();
    }
    tally.add(Tally::from_json(status));
  } catch (const InputError& error) {
    throw HarnessError(error.what());
  }
  return tally;
}

}  // namespace peakfuzz
