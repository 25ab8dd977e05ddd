// What likwid's programs print, and its marker API.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/cpu.h"
#include "machine/process.h"
#include "machine/thread_pool.h"
#include "records/samples.h"

namespace tb {

// Why one of the programs gave no result: "exited with status 1: Cannot get access to MSRs".
std::string likwid_complaint(const ChildOutput& output);

// likwid-bench's load kernel with the widest registers that the CPU has.
std::string widest_load_kernel(const Cpu& cpu);

struct BenchReading {
  double gb_s = 0;
  std::vector<int> cpus;  // that its threads ran on, in ascending order
};

// Nothing if likwid-bench printed no bandwidth.
std::optional<BenchReading> parse_likwid_bench(const std::vector<std::string>& lines);

struct LikwidTables {
  std::map<std::string, double> events;  // summed over the CPUs, and over an event's counters
  std::vector<LikwidMetric> metrics;
};

// From `likwid-perfctr -O`. What has no value on any CPU is left out.
LikwidTables parse_likwid_csv(const std::vector<std::string>& lines);

struct LikwidMarkers {
  void (*open)();
  // Starts or stops the region on each of the pool's CPUs, whichever thread then works there.
  void (*mark)(ThreadPool& pool, bool starting);
  void (*close)();
};

// Null in a build without TIERBENCH_LIKWID_MARKERS.
const LikwidMarkers* likwid_markers();

}  // namespace tb
