// How often the verdicts of a `self-check` run are right.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/verdicts.h"

namespace tb {

struct Rate {
  int count = 0;
  int total = 0;

  void add(bool counts) {
    count += counts ? 1 : 0;
    ++total;
  }
  bool operator==(const Rate&) const = default;
};

// Of cells whose arms are equal. The rest of the total is `inconclusive`.
struct EqualArmRates {
  Rate false_verdicts;  // wins and losses
  Rate ties;
};

struct PlantedRate {
  Rate found;            // as a loss
  double log_sizes = 0;  // summed over the cells

  // How much slower the arms were measured to be: 0.05 for 5%.
  [[nodiscard]] double mean_size() const;
};

struct ErrorRow {
  std::optional<Level> level;  // empty: all
  std::optional<Phase> phase;
  int workloads = 0;
  EqualArmRates equal;
  std::map<int, PlantedRate> planted;  // by percent
};

struct ErrorRates {
  std::vector<ErrorRow> rows;  // each level by phase and as a whole; then everything
  std::map<std::string, EqualArmRates> by_pair;  // "same", "recompiled", "repacked"
  Rate noisy_controls;
  int unmeasured = 0;  // cells that are `wrong` or `not_run`, and are in no rate
};

ErrorRates tally_errors(const Run& run, const Verdicts& verdicts);

// What a `kernel` cell took for each arm over all passes, with its set-up: the mean over the cells.
std::optional<double> kernel_seconds_per_arm(const Run& run);

}  // namespace tb
