// Each suite lists its checks in one table of CheckInfo. `list checks`, the counts of a summary, the order of a page
// and the rules of a SARIF file all come from there.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace peakfuzz {

// What a failure can cost someone who compiles a model. The worst comes first.
enum class Harm : std::uint8_t { kWrongValue, kHang, kCrash, kMemory, kBookkeeping, kOther };

inline constexpr auto kHarmNames =
    std::to_array<std::string_view>({"wrong-value", "hang", "crash", "memory", "bookkeeping"});

inline std::string_view name_of(Harm harm) {
  return kHarmNames[static_cast<std::size_t>(harm == Harm::kOther ? Harm::kBookkeeping : harm)];
}

struct CheckInfo {
  std::string_view name;
  Harm harm;
  std::string_view summary;
  bool blocks_others = false;  // When it fails, the other checks have no answer left to judge.
};

inline constexpr CheckInfo kCrashCheck = {"crash", Harm::kCrash,
                                          "the target raises, or its worker dies, on a valid case", true};
inline constexpr CheckInfo kTimeoutCheck = {"timeout", Harm::kHang, "the target hangs on a valid case", true};

// A row of the table `kTable`, written as its name. A name that the table lacks does not compile.
template <const auto& kTable>
class CheckIn {
 public:
  consteval CheckIn(const char* name) {  // NOLINT(google-explicit-constructor)
    while (kTable.at(index_).name != name) ++index_;
  }

  constexpr std::size_t index() const { return index_; }
  constexpr std::string_view name() const { return kTable[index_].name; }
  constexpr bool operator==(const CheckIn&) const = default;
  constexpr bool operator==(std::string_view other) const { return name() == other; }

 private:
  std::size_t index_ = 0;
};

// How often each check of `kTable` was applied.
template <const auto& kTable>
class CheckCountsIn {
 public:
  void count(CheckIn<kTable> check) { ++counts_[check.index()]; }
  std::uint64_t operator[](CheckIn<kTable> check) const { return counts_[check.index()]; }

  void add(const CheckCountsIn& other) {
    for (std::size_t i = 0; i < kTable.size(); ++i) counts_[i] += other.counts_[i];
  }

  // Leaves out the checks that were never applied.
  std::map<std::string, std::uint64_t> by_name() const {
    std::map<std::string, std::uint64_t> named;
    for (std::size_t i = 0; i < kTable.size(); ++i) {
      if (counts_[i] != 0) named.emplace(kTable[i].name, counts_[i]);
    }
    return named;
  }

 private:
  std::array<std::uint64_t, kTable.size()> counts_{};
};

}  // namespace peakfuzz
