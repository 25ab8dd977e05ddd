// The data of a `kernel` cell, which campaigns and `micro` time alike.
#pragma once

#include <memory>
#include <vector>

#include "levels/input_changes.h"
#include "levels/trial.h"

namespace tb {

// The matrices that calls visit in turn. The arms share the cursor, so that in `dram` none finds
// weights that another has just read.
struct MatrixRing {
  MatrixRing(const Workload& cell, const TrialSetting& setting, Arena& arena);

  Workload workload;
  uint64_t seed;
  Tensor weights;
  int64_t cursor = 0;
};

// One arm's calls on a ring.
class KernelCalls {
 public:
  KernelCalls(Arm& arm, MatrixRing& ring);

  // Gives the job the round's input, poisons its output, and brings its weights and activations to
  // where the regime has them. Exactly `calls` calls must follow.
  void set_up(int round, int64_t calls);

  void call() {
    changes_.next();
    multiply();
  }

  // Checks what the last call wrote. Throws ArmFault.
  void check();

  [[nodiscard]] const KernelJob& job() const { return *job_; }
  [[nodiscard]] Work work() const;

 private:
  void multiply() {
    if (++ring_.cursor == ring_.weights.count) ring_.cursor = 0;
    last_matrix_ = ring_.cursor;
    slowdown_.run([this] { job_->run(last_matrix_); });
  }

  MatrixRing& ring_;
  std::vector<float> input_;
  std::unique_ptr<KernelJob> job_;
  Slowdown slowdown_;
  InputChanges changes_;
  int64_t last_matrix_ = 0;
};

}  // namespace tb
