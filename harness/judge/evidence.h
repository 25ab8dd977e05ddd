// A run's records, looked up by cell.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "measure/statistics.h"
#include "records/run.h"

namespace tb {

class Evidence {
 public:
  struct Use {
    const Claim* claim;
    const Comparison* comparison;
    const Target* target;  // that the claim is a part of; null if there is none
  };

  explicit Evidence(const Run& run);

  [[nodiscard]] const Run& run() const { return run_; }
  [[nodiscard]] const std::vector<const Visit*>& visits(int cell) const { return visits_[cell]; }

  // The claims and controls that are timed in the cell.
  [[nodiscard]] const std::vector<Use>& uses(int cell) const { return uses_[cell]; }

  // What was planned for the entry of Verdicts::cells at `index`.
  [[nodiscard]] const Comparison& comparison(size_t index) const { return *comparisons_[index]; }

  // One for each pass in which both arms were timed.
  [[nodiscard]] std::vector<double> log_ratios(int cell, int baseline, int candidate) const;

  [[nodiscard]] std::vector<const ArmSamples*> samples(int cell, int arm) const;

  // What makes the arm's variant wrong: a crash, a failed output check or poor quality, in this
  // cell or else in any other of the run. Arm -1 asks what stopped the cell as a whole. Null if
  // there is nothing.
  [[nodiscard]] const CellFailure* failure(int cell, int arm) const;

  // The first failure of the arm's variant, in whichever cell. Null if there is none.
  [[nodiscard]] const CellFailure* failure_of(const std::string& arm) const;

  [[nodiscard]] const QualityRecord* quality(int cell) const;

 private:
  void add(const CellFailure& failure);

  const Run& run_;
  std::vector<std::vector<const Visit*>> visits_;
  std::vector<std::vector<Use>> uses_;
  std::vector<const Comparison*> comparisons_;
  std::map<std::pair<int, int>, CellFailure> failures_;  // by cell and arm
  std::map<std::string, CellFailure> variant_failures_;  // by variant
  std::map<int, const QualityRecord*> quality_;
};

// The arm's proof; one that was not run if it has none.
const Proof& proof_of(const Run& run, const std::string& arm);

// That of what it runs from `gemm` up, if that has a proof of its own; else one that was not run.
const Proof& matrix_proof_of(const Run& run, const std::string& arm);

// An arm may round its weights again at `kernel` and not above, or the reverse.
bool requantizes(const Run& run, const std::string& id, Level level);

// "ARM failed its proof: ..." or, if it did not, nothing.
std::string failed_proof(const Run& run, const std::string& arm);

// Why the arm is wrong, with the cell that showed it: "ARM crashed with SIGSEGV; seen at gemm,
// ...". Empty if it is not.
std::string why_wrong(const Evidence& evidence, const std::string& arm);

}  // namespace tb
