#include <utility>

#include "src/base/text.h"
#include "src/suites/schedule/graph/graph_file.h"

namespace peakfuzz::schedule {
namespace {

// Appends the text directly. Each request to a worker and each step of the minimizer writes a graph, and a Json tree in
// between would take most of that time.
class Writer {
 public:
  Writer(const Graph& graph, std::string_view newline) : graph_(graph), newline_(newline) {}

  std::string write(const Settings& settings) && {
    const std::string& name = graph_.labels().graph;
    out_ = text(R"({{"format": {}, "version": {}, "name": {},)", quoted(kGraphFormat), kGraphVersion,
                quoted(name.empty() ? "case" : name));
    if (graph_.repeat() != Repeat::kNone) out_ += text(R"( "repeat": "{}",)", kRepeatNames[index_of(graph_.repeat())]);
    if (settings.count() != 0) out_ += text("{} \"settings\": {},", newline_, settings.json().line());
    section("inputs", graph_.inputs());
    section("nodes", graph_.nodes());
    std::vector<BufferId> returned;
    for (const BufferId buffer : graph_.buffers()) {
      if (graph_[buffer].returned) returned.push_back(buffer);
    }
    out_.append(newline_).append(" \"outputs\": ");
    value(returned);
    out_.append("}").append(newline_);
    return std::move(out_);
  }

 private:
  template <class Id>
  void section(std::string_view key, IdRange<Id> ids) {
    out_.append(newline_).append(" \"").append(key).append("\": [");
    for (const Id id : ids) {
      if (id != ids[0]) out_ += ',';
      if (!newline_.empty()) out_ += "\n  ";
      object(id);
    }
    out_ += "],";
  }

  void object(BufferId id) {
    const Buffer& buffer = graph_[id];
    out_.append("{\"name\": ").append(quoted(graph_.name(id)));
    if (buffer.mutates != kNoBuffer) {
      member("mutates", buffer.mutates);
    } else if (buffer.tuple) {
      member("tuple", Json(true));
    } else {
      member("size", buffer.size);
    }
    if (const auto& sizes = graph_.other_ranks().sizes; !sizes.empty() && !sizes[id].empty())
      member("other_sizes", Json::list(sizes[id]));
    if (buffer.is_input()) member("freeable", Json(buffer.freeable));
    if (buffer.member_of != kNoBuffer) member("member_of", buffer.member_of);
    if (buffer.size_alloc) member("size_alloc", *buffer.size_alloc);
    if (buffer.size_free) member("size_free", *buffer.size_free);
    out_ += '}';
  }

  void object(NodeId id) {
    const Node& node = graph_[id];
    const Labels& labels = graph_.labels();
    out_.append("{\"name\": ").append(quoted(graph_.name(id)));
    member("kind", kKindNames[index_of(node.kind)]);
    if (node.effect != Effect::kNone) member("effect", kEffectNames[index_of(node.effect)]);
    if (node.collective != CollectiveOp::kUnstated) member("collective", kCollectiveOpNames[index_of(node.collective)]);
    if (node.runtime_ns != 0) member("runtime_ns", Json(node.runtime_ns));
    if (const auto& runtimes = graph_.other_ranks().runtimes_ns; !runtimes.empty() && !runtimes[id].empty())
      member("other_runtimes_ns", Json::list(runtimes[id]));
    if (node.group != 0) {
      member("group",
             node.group <= labels.groups.size() ? labels.groups[node.group - 1] : Json(text("group{}", node.group)));
    }
    member("reads", graph_.reads(id));
    if (!graph_.read_details(id).empty()) read_details(id);
    if (!graph_.after(id).empty()) member("after", graph_.after(id));
    member("outputs", graph_.outputs(id));
    if (!labels.origins.empty() && !labels.origins[id].is_null()) member("origin", labels.origins[id]);
    out_ += '}';
  }

  void read_details(NodeId id) {
    std::vector<BufferId> weak;
    std::string sizes;
    for (const ReadDetail& read : graph_.read_details(id)) {
      if (read.weak) {
        weak.push_back(read.buffer);
      } else {
        sizes += text("{}{}: {}", sizes.empty() ? "" : ", ", quoted(graph_.name(read.buffer)), read.size);
      }
    }
    if (!weak.empty()) member("weak_reads", weak);
    if (!sizes.empty()) out_.append(", \"read_sizes\": {").append(sizes).append("}");
  }

  // Writes a member that is not the first of its object.
  template <class Value>
  void member(std::string_view key, const Value& written) {
    out_.append(", \"").append(key).append("\": ");
    value(written);
  }

  void value(const Json& json) { out_ += json.line(); }
  void value(std::string_view word) { out_.append("\"").append(word).append("\""); }
  void value(BufferId named) { out_ += quoted(graph_.name(named)); }
  void value(Bytes size) { out_ += std::to_string(size); }
  void value(std::span<const BufferId> named) {
    list(named, [&](BufferId id) { value(id); });
  }
  void value(IdRange<BufferId> made) {
    list(made, [&](BufferId id) { object(id); });
  }

  template <class Ids, class Write>
  void list(Ids ids, Write write_one) {
    out_ += '[';
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (i != 0) out_ += ", ";
      write_one(ids[i]);
    }
    out_ += ']';
  }

  const Graph& graph_;
  std::string_view newline_;
  std::string out_;
};

}  // namespace

std::string graph_text(const Graph& graph, const Settings& settings) { return Writer(graph, "\n").write(settings); }

std::string graph_line(const Graph& graph) { return Writer(graph, "").write({}); }

}  // namespace peakfuzz::schedule
