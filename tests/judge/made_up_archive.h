// Archives of made-up runs, in which any arms may share a cell.
#pragma once

#include <fmt/format.h>

#include "arms/parse.h"
#include "judge/findings/stored_runs.h"
#include "judge/made_up_run.h"
#include "variants/tiers.h"

namespace tb::test {

struct MadeUpArm {
  std::string id;  // "kernel@tier", and any suffix
  double speed = 1;
  Exactness exactness = Exactness::kReordered;
  std::string source = "first";
};

inline ArmInfo info_of(const MadeUpArm& arm) {
  const ArmId id = parse_arm(arm.id);
  const std::string variant = id.code().text();
  return {.id = id,
          .variant = variant,
          .tier = id.tier,
          .features = find_tier(id.tier)->features,
          .exactness = arm.exactness,
          .by_token = id.has_mode("by-token"),
          .compiler = "g++ 12",
          .source_hash = arm.source + variant,
          .own_engine = id.kind == "ggml"};
}

// One prefill cell, with a claim of every later arm against the first.
inline Run shared_cell(Level level, const std::vector<MadeUpArm>& arms, double spread = 0.002) {
  Run run = MadeUpRun({{.level = level}}).run;
  run.plan.cells[0].arms.clear();
  run.plan.claims.clear();
  run.arms.clear();
  for (Visit& visit : run.records.visits) visit.arms.clear();
  for (int place = 0; place < std::ssize(arms); ++place) {
    const MadeUpArm& arm = arms[place];
    run.arms[arm.id] = info_of(arm);
    run.plan.cells[0].arms.push_back({arm.id});
    if (place > 0) {
      run.plan.claims.push_back({"s", arms[0].id, arm.id, Phase::kPrefill, {}, {{0, 0, place}}});
    }
    for (Visit& visit : run.records.visits) {
      const double ns = 1000 / arm.speed * std::exp(spread * place * (visit.pass - 2));
      visit.arms.push_back({.ns = std::vector(3, ns), .work = {1000, 1000}});
    }
  }
  return run;
}

// In the folders run0, run1, ..., oldest first.
inline std::vector<StoredRun> archive_of(const std::vector<Run>& runs) {
  std::vector<StoredRun> stored;
  stored.reserve(runs.size());
  for (const Run& run : runs) stored.emplace_back(fmt::format("run{}", stored.size()), run);
  return stored;
}

}  // namespace tb::test
