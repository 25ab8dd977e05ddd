// What every arm shares: the float operations, and the way they are spread over threads.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "machine/thread_pool.h"
#include "model/profile.h"
#include "ops/model_ops.h"
#include "support/stopwatch.h"
#include "variants/registry.h"

namespace tb {

inline const tb_model_ops& model_ops() {
  static const tb_model_ops& ops = *best_module().model_ops;
  return ops;
}

inline float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

// Calls work(item) for each item in [0, count), where an item handles about `floats` values.
template <class Work>
void share_out(ThreadPool& pool, int64_t count, int64_t floats, const Work& work) {
  constexpr int64_t kTaskFloats = 8192;  // fewer take less time than a dispatch
  constexpr int64_t kTasksPerThread = 4;
  const int64_t tasks =
      std::min({count, count * floats / kTaskFloats, kTasksPerThread * pool.size()});
  if (tasks <= 1) {
    for (int64_t item = 0; item < count; ++item) work(item);
    return;
  }
  pool.for_each(tasks, [&](int64_t task, int /*thread*/) {
    const int64_t end = count * (task + 1) / tasks;
    for (int64_t item = count * task / tasks; item < end; ++item) work(item);
  });
}

// Charges its lifetime to one operation.
class Timed {
 public:
  Timed(Profile& profile, Operation operation) : seconds_(profile[operation]) {}
  ~Timed() { seconds_ += stopwatch_.seconds(); }
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;

 private:
  double& seconds_;
  Stopwatch stopwatch_;
};

}  // namespace tb
