// A run's records, looked up by cell.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "measure/statistics.h"
#include "results/run.h"

namespace tb {

class Evidence {
 public:
  struct Use {
    const Claim* claim;
    const Comparison* comparison;
  };

  explicit Evidence(const Run& run);

  [[nodiscard]] const Run& run() const { return run_; }
  [[nodiscard]] const std::vector<const Visit*>& visits(int cell) const { return visits_[cell]; }

  // The claims and controls that are timed in the cell.
  [[nodiscard]] const std::vector<Use>& uses(int cell) const { return uses_[cell]; }

  // One for each pass in which both arms were timed.
  [[nodiscard]] std::vector<double> log_ratios(int cell, int baseline, int candidate) const;

  [[nodiscard]] std::vector<const ArmSamples*> samples(int cell, int arm) const;

  // What makes the seat's variant wrong: a crash, a failed output check or poor quality, in this
  // seat or else in any other of the run. Arm -1 asks what stopped the cell as a whole. Null if
  // there is nothing.
  [[nodiscard]] const CellFailure* failure(int cell, int arm) const;

  // The first failure of the arm's variant, in whichever cell. Null if there is none.
  [[nodiscard]] const CellFailure* failure_of(const std::string& arm) const;

  [[nodiscard]] const QualityRecord* quality(int cell) const;

  // Whether the workload goes through routed experts. Where a `model` workload does not say so
  // itself, its shape does, or a `gemm` cell of the same model.
  [[nodiscard]] bool is_routed(const Workload& workload) const;

 private:
  void add(const CellFailure& failure);

  const Run& run_;
  std::vector<std::vector<const Visit*>> visits_;
  std::vector<std::vector<Use>> uses_;
  std::map<std::pair<int, int>, CellFailure> failures_;  // by cell and seat
  std::map<std::string, CellFailure> variant_failures_;  // by variant
  std::map<int, const QualityRecord*> quality_;
  std::set<std::string> routed_models_;
};

// The arm's proof; an empty object if it has none.
const Json& proof_of(const Run& run, const std::string& arm);

// That of a ggml build's graphs. Empty for any other arm.
const Json& matrix_proof_of(const Run& run, const std::string& arm);

// A build may requantize in its graphs and not in its vec_dot, or the reverse.
bool requantizes(const Run& run, const std::string& id, Level level);

// "ARM failed its proof: ..." or, if it did not, nothing.
std::string failed_proof(const Run& run, const std::string& arm);

// Why the arm is wrong, with the cell that showed it: "ARM crashed with SIGSEGV; seen at gemm,
// ...". Empty if it is not.
std::string why_wrong(const Evidence& evidence, const std::string& arm);

}  // namespace tb
