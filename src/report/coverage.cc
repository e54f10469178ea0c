#include "src/report/coverage.h"

#include <algorithm>
#include <vector>

#include "src/base/text.h"

namespace peakfuzz {
namespace {

struct Share {
  std::size_t reached = 0;
  std::size_t all = 0;
};

Share share_of(std::span<const CoveragePoint> points, bool branches) {
  Share share;
  for (const CoveragePoint& point : points) {
    if ((point.to != 0) != branches) continue;
    ++share.all;
    share.reached += point.reached ? 1 : 0;
  }
  return share;
}

std::string share_text(std::span<const CoveragePoint> points, bool branches) {
  const Share share = share_of(points, branches);
  const double percent =
      share.all == 0 ? 100 : 100.0 * static_cast<double>(share.reached) / static_cast<double>(share.all);
  return text("{} of {} {} ({:.1f}%)", share.reached, share.all, branches ? "branches" : "lines", percent);
}

}  // namespace

std::string coverage_headline(std::span<const CoveragePoint> points) {
  return text("Reached {} and {}.", share_text(points, true), share_text(points, false));
}

std::string coverage_report(const Tally& tally) {
  std::vector<std::vector<std::string>> rows = {{"function", "branches", "of", "lines", "of"}};
  std::string listing;
  for (std::span<const CoveragePoint> rest = tally.coverage; !rest.empty();) {
    const CoveragePoint& first = rest.front();
    const auto end = std::ranges::find_if(
        rest, [&](const CoveragePoint& p) { return p.function != first.function || p.file != first.file; });
    const std::span<const CoveragePoint> points(rest.begin(), end);
    rest = rest.subspan(points.size());
    const std::string name = text("{}:{}", first.file, first.function);
    const Share branches = share_of(points, true);
    const Share lines = share_of(points, false);
    rows.push_back({name, std::to_string(branches.reached), std::to_string(branches.all), std::to_string(lines.reached),
                    std::to_string(lines.all)});
    listing += text("\n{}\n", name);
    for (const CoveragePoint& point : points) {
      const std::string what = point.to == 0 ? point.source : text("    -> line {}", point.to);
      listing += text("{:<7}{:>6}  {}\n", point.reached ? "" : "MISSED", point.line, what);
    }
  }
  return text("Coverage of {}\n{}\n\n{}{}", tally.target, coverage_headline(tally.coverage), table(rows, ""), listing);
}

}  // namespace peakfuzz
