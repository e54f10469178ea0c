#!/usr/bin/env bash
# Builds each target of fuzz/ into $OUT, with its seeds. ClusterFuzzLite runs this in the checkout.
#
# $CXX and $CXXFLAGS go unused: the libraries come from conda-forge, and were built for its libstdc++, not for the
# image's libc++.
set -euo pipefail
# The fuzz configuration has both sanitizers, and ClusterFuzzLite refuses a target that has any but the one it asked for.
case "${FUZZING_ENGINE:-libfuzzer} ${SANITIZER:-address}" in
  "libfuzzer address") other=undefined ;;
  "libfuzzer undefined") other=address ;;
  *)
    echo "build.sh: only libfuzzer with SANITIZER=address or SANITIZER=undefined is supported." >&2
    exit 1
    ;;
esac

labels="$(tools/bazel query 'kind(cc_binary, //fuzz:all)')"
mapfile -t targets <<<"$labels"
# The image that runs them has no environment, so they may need only glibc.
tools/bazel build --config=fuzz --copt="-fno-sanitize=$other" --linkopt="-fno-sanitize=$other" \
  --linkopt=-l:libstdc++.a --linkopt=-static-libstdc++ --linkopt=-static-libgcc "${targets[@]}"

for target in "${targets[@]}"; do
  name="${target#*:}"
  install -m 755 "bazel-bin/fuzz/$name" "$OUT/$name"
  tools/env patchelf --remove-rpath "$OUT/$name"
  seeds="$(tools/bazel query --output=build "${target%_fuzzer}_test" | sed -n 's/.*"SEEDS": "\([^"]*\)".*/\1/p')"
  tools/env python -m zipfile --create "$OUT/${name}_seed_corpus.zip" "${seeds:?}"/*
done
