// likwid's programs, and what they print.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "machine/cpu.h"
#include "machine/process.h"
#include "records/samples.h"

namespace tb {

struct LikwidOutput {
  Exit exit;
  std::vector<std::string> lines;  // of standard output and standard error

  // "exited with status 1: Cannot get access to MSRs…"
  [[nodiscard]] std::string complaint() const;
};

// Runs a program on `cpus`, or if there are none, on all.
LikwidOutput run_likwid(const std::vector<std::string>& arguments, const std::vector<int>& cpus,
                        double timeout_seconds);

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

}  // namespace tb
