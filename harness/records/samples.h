// The records that a run's passes append.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "records/op.h"
#include "records/profile.h"
#include "records/quality.h"
#include "records/roofs.h"

namespace tb {

// What one call does.
struct Work {
  double macs = 0;         // in matrix products
  double bytes = 0;        // of weights and KV cache that it streams
  double plain_bytes = 0;  // the same with the weights as a file has them; 0 if that is unknown
};

// One arm in one cell in one pass. All but `load_ms` and `check_ms` is per call.
struct ArmSamples {
  std::vector<double> ns;  // by round; empty if the arm was left out
  Work work;
  double load_ms = 0;  // packing, mostly; nothing if an arm of the same layout came first
  std::map<std::string, double> counters;
  StepTimes profile;  // in nanoseconds
  // By event, the nanoseconds that it was enabled and that it was running.
  std::map<std::string, std::array<double, 2>> counter_times;
  // The rounds that each of "migration", "throttling", "preemption", "page_faults",
  // "collection" and "compilation" hit.
  std::map<std::string, std::vector<int>> disturbed;
  std::string path;     // which of its routes an arm that has several took, such as "repacked"
  double check_ms = 0;  // what its output check took; 0 if this pass made none
  // Products that the check had to leave out, as in "the products of attn_k_b.weight".
  std::vector<std::string> unchecked;
  std::vector<OpTime> ops;  // of a whole build's engine, from calls of their own
  // The share of its weights' memory that is huge pages. It is read along with the output check.
  std::optional<double> huge_pages;
  // Likewise the share of it on each NUMA node, by the node's number, where there are several.
  std::vector<double> node_shares;
};

// One cell in one pass.
struct Visit {
  int pass = 0;
  int cell = 0;
  double seconds = 0;
  std::vector<ArmSamples> arms;
  std::map<int64_t, double> experts_by_tokens;  // how many experts got each number of tokens
  double dram_gb_s = 0;  // the roof right after it, if a target is a fraction of that
};

struct RoofSamples {
  int pass = 0;
  Roofs roofs;
  // By event, why it does not count on some cell's threads, unless the machine's description says.
  std::map<std::string, std::string> uncounted;
};

struct QualityRecord {
  int cell = 0;
  std::optional<Quality> quality;
  std::string reason;  // why there is none
};

// An arm crashed or failed its output check, or (with arm -1) the whole cell could not go on.
struct CellFailure {
  int cell = 0;
  int arm = -1;
  std::string reason;
};

// Over the CPUs. The sum suits a volume or a bandwidth, and the mean a ratio or a clock.
struct LikwidMetric {
  std::string name;
  double sum = 0;
  double mean = 0;
};

// One arm in one cell under likwid-perfctr, or (with cell -1) why likwid cannot count here at all.
struct LikwidRecord {
  int cell = -1;
  int arm = -1;
  bool markers = false;  // without them the figures are of the whole process, loading included
  int64_t calls = 0;
  double seconds = 0;  // in those calls
  std::map<std::string, double> events;
  std::vector<LikwidMetric> metrics;
  std::string reason;  // why there are no figures
};

struct Records {
  std::vector<Visit> visits;
  std::vector<RoofSamples> roofs;
  std::vector<QualityRecord> quality;
  std::vector<CellFailure> failures;
  std::vector<LikwidRecord> likwid;
};

}  // namespace tb
