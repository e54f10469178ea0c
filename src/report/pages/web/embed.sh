#!/usr/bin/env bash
# Prints the C++ source that carries the given JavaScript and CSS files inside the binary.
# A page is one file, so the modules are joined into one: their imports go, and main.js comes last.
set -euo pipefail
styles=() scripts=() main=()
for file in "$@"; do
  case "$file" in
    *.css) styles+=("$file") ;;
    */main.js) main+=("$file") ;;
    *) scripts+=("$file") ;;
  esac
done
echo '#include "src/report/pages/assets.h"'
echo 'std::string_view peakfuzz::page_style() { return R"embedded('
cat "${styles[@]}"
echo ')embedded"; }'
echo 'std::string_view peakfuzz::page_script() { return R"embedded('
awk '/^import / { importing = 1 } importing { importing = !/;$/; next } { sub(/^export /, ""); print }' \
  "${scripts[@]}" "${main[@]}"
echo ')embedded"; }'
