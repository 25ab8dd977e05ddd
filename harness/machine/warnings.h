// What may disturb timing on this machine.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "machine/system_files.h"
#include "machine/topology.h"

namespace tb {

// For measuring on up to `threads` threads: sentences, each with its remedy. It sleeps for a
// moment to see what else runs, and so this process should have nothing running.
std::vector<std::string> measuring_warnings(int threads);

// The same for any machine. `wait` is called between two looks at its load.
std::vector<std::string> measuring_warnings(int threads, const Topology& topology,
                                            const SystemFiles& files,
                                            const std::function<void()>& wait);

}  // namespace tb
