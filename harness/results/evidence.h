// A run's records, looked up by cell.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/statistics.h"
#include "results/run.h"

namespace tb {

class Evidence {
 public:
  explicit Evidence(const Run& run);

  [[nodiscard]] const Run& run() const { return run_; }
  [[nodiscard]] const std::vector<const Visit*>& visits(int cell) const { return visits_[cell]; }

  // One for each pass in which both arms were timed.
  [[nodiscard]] std::vector<double> log_ratios(int cell, int baseline, int candidate) const;

  [[nodiscard]] std::vector<const ArmSamples*> samples(int cell, int arm) const;

  // Null if there is none. Arm -1 asks about the cell as a whole.
  [[nodiscard]] const CellFailure* failure(int cell, int arm) const;
  [[nodiscard]] const QualityRecord* quality(int cell) const;

 private:
  const Run& run_;
  std::vector<std::vector<const Visit*>> visits_;
};

// The arm's proof; an empty object if it has none.
const Json& proof_of(const Run& run, const std::string& arm);

// That of a ggml build's graphs. Empty for any other arm.
const Json& matrix_proof_of(const Run& run, const std::string& arm);

// "ARM failed its proof: ..." or, if it did not, nothing.
std::string failed_proof(const Run& run, const std::string& arm);

}  // namespace tb
