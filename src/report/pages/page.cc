#include "src/report/pages/page.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/report/pages/assets.h"

namespace peakfuzz {
namespace {

// How each page of a kind begins.
std::string opening(PageKind kind) {
  return text("<!doctype html>\n<html lang=\"en\" data-page=\"peakfuzz-{}\">\n",
              kind == PageKind::kRun ? "run" : "inspection");
}

std::string replaced(std::string_view raw, char what, std::string_view with) { return join(split(raw, what), with); }

}  // namespace

std::string page_html(PageKind kind, std::string_view title, const Json& data) {
  // Without a `<`, the data can neither end its element nor open a comment.
  return text(R"({}<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{} · peakfuzz</title>
<style>{}</style>
</head>
<body>
<noscript>This page needs JavaScript. The text files in its folder hold the same facts.</noscript>
<script type="application/json" id="data">{}</script>
<script type="module">{}</script>
</body>
</html>
)",
              opening(kind), replaced(replaced(display(title), '&', "&amp;"), '<', "&lt;"), page_style(),
              replaced(data.line(), '<', "\\u003c"), page_script());
}

bool has_index(const std::string& folder, PageKind kind) {
  const std::string path = text("{}/{}", folder, kIndexFile);
  const std::string ours = opening(kind);
  const ReadOptions start = {.gunzip = false, .first_bytes = ours.size()};
  return path_exists(path) && !is_folder(path) && read_file(path, start).bytes == ours;
}

std::string write_index(const std::string& folder, PageKind kind, std::string_view html) {
  const std::string path = text("{}/{}", folder, kIndexFile);
  std::string aside;
  if (path_exists(path) && !has_index(folder, kind)) {
    aside = unused_path(folder + "/index", ".html");
    if (std::rename(path.c_str(), aside.c_str()) != 0)
      throw HarnessError(text("cannot rename {}: {}", display(path), std::strerror(errno)));
  }
  // The folder may have come from elsewhere, and write_file() would follow a link out of it.
  remove_file(path);
  write_file(path, html);
  return aside;
}

}  // namespace peakfuzz
