// What a run will measure: its cells, and the claims that are judged from them.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "records/arm.h"
#include "records/quality.h"
#include "records/workload.h"

namespace tb {

enum class Verdict : uint8_t { kWrong, kNotRun, kWin, kLoss, kTie, kInconclusive };
constexpr auto enum_names(Verdict /*unused*/) {
  return names("wrong", "not_run", "win", "loss", "tie", "inconclusive");
}

// A cell can hold one arm up to three times.
enum class Instance : uint8_t {
  kOwn,
  kTwin,     // the same code and weights again, as the candidate of a claim against itself
  kControl,  // a second copy of its module, with separately packed weights
};
constexpr auto enum_names(Instance /*unused*/) { return names("own", "twin", "control"); }

struct CellArm {
  std::string id;  // a key of Run::arms
  Instance instance = Instance::kOwn;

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
  int group = -1;       // cells of one group follow each other in a pass, on the same weights
  int passes = 0;       // unless 0, only this many of the plan's passes visit it, from the first
  int most_passes = 0;  // unless 0, further passes visit it while it is undecided, up to this many
  std::vector<int> nodes;  // that its memory is bound to; empty if the machine has one

  // Of the plan's own passes.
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

// One phase of a scenario's claim. A control is a claim with one comparison.
struct Claim {
  std::string scenario;
  std::string baseline;
  std::string candidate;
  Phase phase = Phase::kDecode;
  std::map<std::string, Verdict> expected;  // by level
  std::vector<Comparison> comparisons;
  ArmId typed_baseline;  // see `as_typed`
  ArmId typed_candidate;
};

// What a candidate must reach against the fastest of its rivals, in every cell.
struct Goal {
  std::optional<double> ratio;
  bool no_loss = false;
  std::optional<double> roof_fraction;  // of the bandwidth roof, in the format's own bytes
};

// A claim against several rivals. It is measured as one Claim for each, with that as the baseline.
struct Target {
  Goal goal;
  std::vector<int> claims;  // into Plan::claims
};

struct Plan {
  int passes = 0;
  size_t dram_bytes = 0;  // a ring of this size leaves nothing in the caches of all threads
  std::vector<Cell> cells;
  std::vector<Claim> claims;
  std::vector<Claim> controls;
  std::vector<Target> targets;

  [[nodiscard]] const Workload& workload(const Comparison& comparison) const {
    return cells[comparison.cell].workload;
  }

  // With the further ones that undecided cells may get.
  [[nodiscard]] int most_passes() const {
    int most = passes;
    for (const Cell& cell : cells) most = std::max(most, cell.most_passes);
    return most;
  }

  // The estimate for the largest cell.
  [[nodiscard]] double peak_bytes() const {
    return cells.empty()
               ? 0
               : std::ranges::max_element(cells, {}, &Cell::estimated_bytes)->estimated_bytes;
  }
};

}  // namespace tb
