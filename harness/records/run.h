// A run: what run.json holds, and the records of its passes.
#pragma once

#include <map>
#include <string>
#include <vector>
#include "records/best_choice.h"
#include "records/explanation.h"
#include "records/machine.h"
#include "records/plan.h"
#include "records/proof.h"
#include "records/review.h"
#include "records/samples.h"

namespace tb {

inline constexpr int kSchemaVersion = 2;

struct ScenarioInfo {
  std::string name;
  std::string description;
  std::string text;  // its TOML
  double minimum_effect = 0.03;
  QualityGates gates;
  std::vector<std::string> events;  // to count beside the usual ones
};

struct Run {
  std::string name;
  std::string started;  // UTC, ISO 8601
  std::string command;
  std::string version;
  std::string budget;
  uint32_t seed = 0;
  bool complete = false;
  bool self_check = false;  // it measures the harness, and no kernel
  Machine machine;
  std::vector<std::string> warnings;  // of what may disturb timing here
  std::string likwid_group;
  std::vector<ScenarioInfo> scenarios;
  std::map<std::string, ArmInfo> arms;  // by the text of their ids
  std::map<std::string, Proof> proofs;  // by their ids
  BestChoices best_choices;             // that this machine had
  std::optional<Review> review;
  std::vector<ExplainedCall> explanations;  // of claims that lose or tie at `kernel`
  Plan plan;
  Records records;

  [[nodiscard]] const ScenarioInfo& scenario(const std::string& wanted) const {
    const auto found = std::ranges::find(scenarios, wanted, &ScenarioInfo::name);
    if (found == scenarios.end()) throw InputError("the run has no scenario '" + wanted + "'");
    return *found;
  }
};

}  // namespace tb
