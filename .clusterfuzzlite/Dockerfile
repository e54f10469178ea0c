FROM gcr.io/oss-fuzz-base/base-builder
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/micromamba
COPY . $SRC/peakfuzz
WORKDIR $SRC/peakfuzz
RUN tools/env true
COPY .clusterfuzzlite/build.sh $SRC/
