#include "adapter.h"
#include "peakfuzz/properties.h"

int main() { return rc::check(peakfuzz::api::passes_every_check({"cheapest_first", my_order})) ? 0 : 1; }
