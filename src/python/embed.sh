#!/usr/bin/env bash
# Prints the C++ source that carries the given files inside the binary.
set -euo pipefail
echo '#include "src/worker/python_package.h"'
echo 'namespace peakfuzz {'
echo 'std::span<const EmbeddedFile> python_package() {'
echo '  using namespace std::string_view_literals;'
echo '  static constexpr EmbeddedFile kFiles[] = {'
for file in "$@"; do
  name="${file#*src/python/}"
  echo "    {\"${name#*corpus/}\", \"\""
  od -An -v -tx1 "$file" | sed 's/ /\\x/g; s/.*/"&"/'
  echo '    ""sv},'
done
echo '  };'
echo '  return kFiles;'
echo '}'
echo '}  // namespace peakfuzz'
