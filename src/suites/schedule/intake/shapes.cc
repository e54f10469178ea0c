#include "src/suites/schedule/intake/shapes.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/suites/schedule/intake/scan.h"

namespace peakfuzz::schedule::intake {
namespace {

// On x86-64, a long double holds every size up to the limit exactly. It also keeps a fraction until it is rounded.
using Number = long double;

class Evaluator {
 public:
  Evaluator(std::string_view expression, const Symbols& symbols)
      : whole_(expression), rest_(expression), symbols_(symbols) {}

  std::vector<Number> all() {
    std::vector<Number> values = trimmed(rest_).empty() ? std::vector<Number>() : list();
    if (!trimmed(rest_).empty()) fail();
    return values;
  }

  bool depends_on_data() const { return depends_on_data_; }

 private:
  [[noreturn]] void fail() const { throw InputError(text("cannot read the size {}", quoted(whole_.substr(0, 80)))); }

  bool take(std::string_view token) {
    rest_ = trimmed(rest_);
    return consume(rest_, token);
  }

  std::vector<Number> list() {
    std::vector<Number> values = {sum()};
    while (take(",")) values.push_back(sum());
    return values;
  }

  Number sum() {
    for (Number value = product();;) {
      const int sign = take("+") ? 1 : take("-") ? -1 : 0;
      if (sign == 0) return value;
      value += sign * product();
    }
  }

  Number product() {
    for (Number value = power();;) {
      if (take("*")) {
        value *= power();
      } else if (take("//")) {
        value = std::floor(value / power());
      } else if (take("/")) {
        value /= power();
      } else if (take("%")) {
        value = modulo(value, power());
      } else {
        return value;
      }
    }
  }

  Number power() {
    if (++depth_ > kMaxJsonDepth) throw InputError(text("a size is nested deeper than the limit of 64 levels"));
    Number value = take("-") ? -power() : atom();
    if (take("**")) value = std::pow(value, power());
    --depth_;
    return value;
  }

  Number atom() {
    const bool opens = take("(");
    const std::string_view word = opens ? "" : leading_word(rest_);
    rest_.remove_prefix(word.size());
    if (opens || take("(")) {
      const std::vector<Number> arguments = list();
      if (!take(")")) fail();
      return call(word, arguments);
    }
    if (word.empty()) fail();
    if (word.front() < '0' || word.front() > '9') return symbol(word);
    Number value = digits(word);
    if (consume(rest_, ".")) {
      const std::string_view decimals = leading_word(rest_);
      rest_.remove_prefix(decimals.size());
      value += digits(decimals) / std::pow(Number{10}, decimals.size());
    }
    return value;
  }

  Number digits(std::string_view word) const {
    Number value = 0;
    for (const char digit : word) {
      if (digit < '0' || digit > '9') fail();
      value = value * 10 + (digit - '0');
    }
    return value;
  }

  Number symbol(std::string_view name) {
    if (const auto found = symbols_.find(name); found != symbols_.end()) return found->second;
    if (name.starts_with('u') && whole_number(name.substr(1))) {
      depends_on_data_ = true;
      return 1;
    }
    throw InputError(
        text("a size depends on {0}, whose value is not here; give it, as in --set {0}=128, or import the "
             "folder that also has fx_graph_runnable.py",
             display(name)));
  }

  static Number modulo(Number value, Number by) { return value - by * std::floor(value / by); }

  Number call(std::string_view function, const std::vector<Number>& values) const {
    const Number first = values.front();
    if (function == "Max" || function == "max") return std::ranges::max(values);
    if (function == "Min" || function == "min") return std::ranges::min(values);
    if (values.size() == 1) {
      if (function.empty() || function == "ToFloat" || function == "Identity") return first;
      if (function == "FloorToInt" || function == "floor") return std::floor(first);
      if (function == "CeilToInt" || function == "ceiling") return std::ceil(first);
      if (function == "TruncToInt") return std::trunc(first);
    } else if (values.size() == 2) {
      if (function == "FloorDiv" || function == "CleanDiv") return std::floor(first / values[1]);
      if (function == "CeilDiv") return std::ceil(first / values[1]);
      if (function == "IntTrueDiv" || function == "FloatTrueDiv") return first / values[1];
      if (function == "Mod" || function == "PythonMod") return modulo(first, values[1]);
      if (function == "PowByNatural") return std::pow(first, values[1]);
    } else if (values.size() == 3 && function == "ModularIndexing") {
      return modulo(std::floor(first / values[1]), values[2]);
    }
    fail();
  }

  std::string_view whole_;
  std::string_view rest_;
  const Symbols& symbols_;
  std::size_t depth_ = 0;
  bool depends_on_data_ = false;
};

// From: def forward(self, primals_1: "Sym(s77)", mm: "f32[s77, 16][16, 1]cpu"):
void learn_signature(std::string_view line, Hints& hints) {
  for (std::size_t colon = 0; (colon = line.find(": \"")) != std::string_view::npos;) {
    const std::string name(line.substr(0, colon).substr(line.rfind(' ', colon) + 1));
    const std::string_view type = between(line.substr(colon), "\"", "\"").value_or("");
    if (const auto sizes = between(type, "[", "]"))
      hints.inputs.emplace(name, Hints::Tensor{std::string(leading_word(type)), std::string(*sizes)});
    line.remove_prefix(std::min(line.size(), colon + type.size() + 4));
  }
}

}  // namespace

Bytes item_bytes(std::string_view dtype) {
  consume(dtype, "torch.");
  if (dtype == "bool") return 1;
  // The first number in its name counts bits, as in float8_e4m3fn. Narrower types take a byte each.
  const std::string_view bits = dtype.substr(std::min(dtype.find_first_of("123456789"), dtype.size()));
  const auto count = whole_number(bits.substr(0, bits.find_first_not_of("0123456789")));
  if (!count || *count > 128) throw InputError(text("the size of the type {} is unknown", quoted(dtype.substr(0, 60))));
  return (*count + 7) / 8;
}

Bytes product_of(std::string_view sizes, Bytes factor, const Symbols& symbols) {
  Evaluator evaluator(sizes, symbols);
  const std::vector<Number> values = evaluator.all();
  if (evaluator.depends_on_data()) return 0;
  Number product = factor;
  for (const Number value : values) {
    if (!std::isfinite(value) || value < 0 || value != std::floor(value))
      throw InputError(text("the size {} is negative or not a whole number", quoted(sizes.substr(0, 80))));
    product *= value;
  }
  if (product <= kMaxTotalBytes) return static_cast<Bytes>(product);
  throw InputError(text("the size {} is past the limit of 2^62 bytes", quoted(sizes.substr(0, 80))));
}

void Hints::learn(std::string_view python) {
  Lines lines({python});
  bool outermost = true;  // Subgraphs follow, and reuse its names.
  for (std::string_view line; lines.next(line);) {
    const std::string_view word = leading_word(line);
    if (std::string_view rest = line.substr(word.size()); !word.empty() && consume(rest, " = ")) {
      if (const auto value = whole_number(rest)) symbols.emplace(word, *value);
    } else if (consume(line, "# torch version: ")) {
      release = line;
    } else if (outermost && trimmed(line).starts_with("def forward(")) {
      outermost = false;
      learn_signature(line, *this);
    }
  }
}

void Hints::learn_returned(std::string_view python) {
  Lines lines({python});
  bool in_partition = false;  // What a partition returns may only be on its way to the next one.
  for (std::string_view line; lines.next(line);) {
    line = trimmed(line);
    if (consume(line, "def ")) in_partition = line.starts_with("partition_");
    if (in_partition || !consume(line, "return (")) continue;
    for (; !line.empty(); line.remove_prefix(std::max<std::size_t>(1, leading_word(line).size())))
      returned.emplace(leading_word(line));
  }
}

bool Hints::frees_tangents() const {
  std::string_view rest = release;
  return consume(rest, "2.") && whole_number(leading_word(rest)).value_or(10) < 10;
}

}  // namespace peakfuzz::schedule::intake
