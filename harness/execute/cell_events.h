// Which events a campaign counts in which cell.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "records/run.h"

namespace tb {

// The usual ones, energy at `model`, and those that the cell's scenario names.
std::vector<std::string> events_of(const Run& run, const Cell& cell);

// Tries each cell's events on its CPUs. Returns, by event, the reasons for failing that the run's
// description of the machine does not already give.
std::map<std::string, std::string> try_events(const Run& run);

}  // namespace tb
