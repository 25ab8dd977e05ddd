// The data of a `kernel` cell, which campaigns and `micro` time alike.
#pragma once

#include <memory>
#include <vector>

#include "levels/trial.h"

namespace tb {

// An input, and the matrices that calls visit in turn. The arms share the cursor, so that in `dram`
// none finds weights that another has just read.
class MatrixRing {
 public:
  MatrixRing(const Workload& workload, const TrialSetting& setting, Arena& arena);

  std::unique_ptr<KernelJob> load(Arm& arm) const { return arm.load_kernel(weights_, input_); }

  void call(KernelJob& job) {
    if (++cursor_ == weights_.count) cursor_ = 0;
    job.run(cursor_);
  }

  // Brings the job's weights and activations back to where the regime has them.
  void warm(KernelJob& job);

  [[nodiscard]] Work work(const KernelJob& job) const;

 private:
  Workload workload_;
  std::vector<float> input_;
  Tensor weights_;
  int64_t cursor_ = 0;
};

}  // namespace tb
