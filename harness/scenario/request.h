// Scenarios and command-line options, resolved into the arms and cells that they ask for.
// All bad input is refused here, before anything is proved or timed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arms/arms.h"
#include "scenario/scenario.h"

namespace tb {

// What the command line changes. Empty leaves the scenario's own.
struct Overrides {
  std::vector<Level> levels;
  std::vector<Phase> phases;
  std::vector<std::string> formats;  // as typed
  std::vector<int> threads;
  std::string model;
  std::string text;  // a file's path
  std::optional<int64_t> depth;
  std::optional<ArmId> engine;  // in which kernels run at `model`
  BuildOptions engine_options;
  std::optional<Budget> budget;
  std::map<std::string, std::filesystem::path> peers;  // the builds for "ggml:{NAME}"
};

// A cell before it is fitted to the budget.
struct WantedCell {
  Workload workload;
  std::string axis;
  std::string impossible;                // why this machine or model cannot give it
  bool fixed_layers = false;             // the scenario chose the slice
  std::optional<int64_t> fewest_tokens;  // as ModelAxes::shortest_pp
  double seconds_per_arm = 0;
};

struct WantedClaim {
  Claim claim;                    // without its comparisons
  std::vector<WantedCell> cells;  // by level, each level's headline first
  QualitySetting quality;
  double time_limit = 0;
};

struct Request {
  Budget budget = Budget::kStandard;
  std::vector<ScenarioInfo> scenarios;
  std::vector<WantedClaim> claims;
  std::vector<Target> targets;
  std::map<std::string, ArmChoice> arms;  // by id
  std::optional<ArmChoice> engine;
  FilePaths files;
  std::optional<Review> review;
  size_t cells = 0;  // of all claims, where a pair of arms that is left without any counts as one
};

// Throws InputError if that is beyond the context of the model's file.
void check_depth(int64_t depth, const Model& model);

Request resolve_request(std::vector<Scenario> scenarios, Overrides overrides);

}  // namespace tb
