// What a run stores: the plan in run.json, and the records that its passes append.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "levels/quality_check.h"
#include "levels/roofs.h"
#include "levels/workload.h"
#include "machine/likwid.h"
#include "measure/sampler.h"
#include "support/json.h"

namespace tb {

inline constexpr int kSchemaVersion = 1;

enum class Verdict : uint8_t { kWrong, kNotRun, kWin, kLoss, kTie, kInconclusive };
constexpr auto enum_names(Verdict /*unused*/) {
  return names("wrong", "not_run", "win", "loss", "tie", "inconclusive");
}

// From the most exact to the least.
enum class Exactness : uint8_t { kExact, kReordered, kRequantized };
constexpr auto enum_names(Exactness /*unused*/) {
  return names("exact", "reordered", "requantized");
}

struct ArmInfo {
  std::string variant;  // the key of its proof
  std::string tier;
  std::vector<std::string> features;  // that a CPU needs
  Exactness exactness = Exactness::kExact;
  std::string activations;
  std::string layout;
  std::string roof;  // its compute roof's sequence
  int tile_tokens = 1;
  bool by_token = false;
  std::string compiler;
  std::string flags;
  std::string source_hash;
  std::string unavailable;     // why it cannot run on this machine
  std::string build;           // of ggml: its flavour, version and CPU library
  std::string matrix_variant;  // the key of the proof of what it runs from `gemm` up, if another
};

// Limits on a candidate's quality. They apply to trained weights only.
struct QualityGates {
  double max_kl_ratio = 10;  // its mean KL divergence from the reference, over the baseline's
  std::optional<double> max_mean_kl;  // these three are against the reference
  std::optional<double> max_worst_kl;
  std::optional<double> min_top_agreement;
  std::optional<double> max_perplexity_rise;  // relative to the baseline's
};

struct ScenarioInfo {
  std::string name;
  std::string description;
  std::string text;
  double minimum_effect = 0.03;
  QualityGates gates;
  std::vector<std::string> events;  // to count beside the usual ones
};

enum class Seat : uint8_t {
  kOwn,
  kTwin,     // the same arm again, as the candidate of a claim against itself
  kControl,  // from a second copy of its module, separately packed
};
constexpr auto enum_names(Seat /*unused*/) { return names("own", "twin", "control"); }

struct CellArm {
  std::string id;
  Seat seat = Seat::kOwn;
  bool operator==(const CellArm&) const = default;
};

struct Cell {
  std::string scenario;
  Workload workload;
  std::vector<CellArm> arms;   // empty if none of its claims can run
  double seconds_per_arm = 0;  // in one pass
  double time_limit = 0;       // for all passes
  QualitySetting quality;
  double estimated_seconds = 0;  // for one pass
  double estimated_quality_seconds = 0;
  double estimated_bytes = 0;
  int group = -1;  // cells of one group follow each other in a pass, on the same weights
  int passes = 0;  // if it is visited in the first of the plan's only

  [[nodiscard]] bool is_in_pass(int pass) const { return passes == 0 || pass < passes; }
};

// Two arms in one cell.
struct Comparison {
  int cell = 0;
  int baseline = -1;  // into the cell's arms; -1 if they are not timed
  int candidate = -1;
  std::string axis;     // along which it departs from the headline cell; empty for that cell
  std::string skipped;  // why the planner left it out

  [[nodiscard]] bool headline() const { return axis.empty(); }
  [[nodiscard]] bool timed() const { return baseline >= 0; }
};

// What a candidate must reach against the fastest of its rivals, in every cell.
struct Target {
  int number = 0;  // the same in the claims against each of the rivals
  std::optional<double> ratio;
  bool no_loss = false;
  std::optional<double> roof_fraction;  // of the bandwidth roof, in the format's own bytes
};

// One phase of a scenario's claim. A control is a claim with one comparison.
struct Claim {
  std::string scenario;
  std::string baseline;
  std::string candidate;
  Phase phase = Phase::kDecode;
  std::map<std::string, Verdict> expected;  // by level
  std::vector<Comparison> comparisons;
  std::optional<Target> target;
};

struct Plan {
  int passes = 0;
  size_t dram_bytes = 0;
  std::vector<Cell> cells;
  std::vector<Claim> claims;
  std::vector<Claim> controls;

  [[nodiscard]] const Workload& workload(const Comparison& comparison) const {
    return cells[comparison.cell].workload;
  }

  // The estimate for the largest cell.
  [[nodiscard]] double peak_bytes() const;
};

// One cell in one pass.
struct Visit {
  int pass = 0;
  int cell = 0;
  double seconds = 0;
  std::vector<ArmSamples> arms;
  std::map<int64_t, double> experts_by_tokens;
  double dram_gb_s = 0;  // the roof right after it, if a target is a fraction of that
};

struct RoofSamples {
  int pass = 0;
  Roofs roofs;
  // By event, why it does not count on some cell's threads, unless the run says so elsewhere.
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

struct Run {
  std::string name;
  std::string started;  // UTC, ISO 8601
  std::string command;
  std::string version;
  std::string budget;
  uint32_t seed = 0;
  bool complete = false;
  Json machine;
  std::vector<std::string> warnings;  // of what may disturb timing here
  std::string likwid_group;
  std::vector<ScenarioInfo> scenarios;
  std::map<std::string, ArmInfo> arms;
  std::map<std::string, Json> proofs;  // by variant
  Plan plan;
  Records records;

  [[nodiscard]] const ScenarioInfo& scenario(const std::string& wanted) const;

  [[nodiscard]] bool is_self_check() const { return command.starts_with("tierbench self-check"); }
};

}  // namespace tb
