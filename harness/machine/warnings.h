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
// `wait`, if there is one, takes the place of the sleep.
std::vector<std::string> measuring_warnings(int threads, const Topology& topology = host_topology(),
                                            const SystemFiles& files = read_system_file,
                                            const std::function<void()>& wait = {});

}  // namespace tb
