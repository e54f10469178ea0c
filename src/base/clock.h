// The clock, and the handling of Ctrl-C.
#pragma once

namespace peakfuzz {

// Seconds on a clock that never goes back.
double now_seconds();

// Makes the first SIGINT or SIGTERM set interrupted(), so that a run can save its work. A second one ends the process.
void catch_interrupts();
bool interrupted();

// Thrown out of a wait that an interrupt cut short.
struct Interrupted {};

}  // namespace peakfuzz
