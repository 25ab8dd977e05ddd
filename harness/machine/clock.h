// The rate at which a core really runs. What the system reports is often the time stamp counter's.
#pragma once

namespace tb {

// Times a chain of dependent instructions of known latency on the calling thread, for about a
// tenth of a millisecond. Interference only lowers the result, so keep the highest of several.
double sample_clock_ghz();

}  // namespace tb
