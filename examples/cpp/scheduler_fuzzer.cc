#include "adapter.h"
#include "peakfuzz/fuzzer.h"

int main(int argc, char** argv) { peakfuzz::api::fuzz({"cheapest_first", my_order}, argc, argv); }
