// The `kernel` level: the matrix routine alone, on one thread, in Google Benchmark's timing loop.
#include <benchmark/benchmark.h>

#include <algorithm>

#include "levels/regimes.h"
#include "levels/trial.h"
#include "model/synthetic.h"
#include "support/random.h"

namespace tb {
namespace {

class SilentReporter final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    seconds_ = runs.front().real_accumulated_time;
  }
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  double seconds_ = 0;
};

// Registering afresh costs microseconds; selecting among many by filter costs up to a millisecond.
template <class Body>
double time_iterations(int64_t iterations, Body body) {
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("kernel", body)->Iterations(iterations);
  SilentReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "all");
  return reporter.seconds();
}

// The matrices that calls visit in turn. The arms share the cursor, so that in `dram` none finds
// weights that another has just read.
struct MatrixRing {
  Tensor weights;
  int64_t cursor = 0;

  int64_t next() {
    if (++cursor == weights.count) cursor = 0;
    return cursor;
  }
};

class KernelContender final : public Contender {
 public:
  KernelContender(std::unique_ptr<KernelJob> job, const Workload& workload, MatrixRing& ring)
      : job_(std::move(job)), workload_(workload), ring_(ring) {}

  double time(int /*round*/, int64_t calls, Meter& meter) override {
    // Other arms have run since the last sample: bring back this one's weights and activations.
    if (workload_.regime == Regime::kL3) read_through(job_->weights());
    job_->run(ring_.next());
    return time_iterations(calls, [this, &meter](benchmark::State& state) {
      meter.start();
      for ([[maybe_unused]] auto iteration : state) job_->run(ring_.next());
      meter.stop();
    });
  }

  [[nodiscard]] Work work() const override {
    return {static_cast<double>(workload_.k * workload_.rows * workload_.tokens),
            static_cast<double>(job_->weights().size()) / static_cast<double>(ring_.weights.count)};
  }

 private:
  std::unique_ptr<KernelJob> job_;
  const Workload& workload_;
  MatrixRing& ring_;
};

class KernelTrial final : public Trial {
 public:
  KernelTrial(const Workload& workload, const TrialSetting& setting, Bench& bench)
      : workload_(workload), input_(workload.tokens * workload.k) {
    const Format& format = *find_format(workload.format);
    size_t ring_bytes = 0;
    if (workload.regime == Regime::kL3)
      ring_bytes = resident_bytes(Regime::kL3, host_topology().caches);
    if (workload.regime == Regime::kDram) ring_bytes = setting.dram_bytes;
    const auto count =
        static_cast<int64_t>(ring_bytes / (format.row_bytes(workload.k) * workload.rows));
    ring_.weights = synthetic_tensor(format, workload.k, workload.rows, std::max<int64_t>(count, 1),
                                     derive_seed(setting.seed, "weights"), bench.arena);
    fill_gaussian(input_, derive_seed(setting.seed, "input"));
  }

  std::unique_ptr<Contender> enter(Arm& arm) override {
    return std::make_unique<KernelContender>(arm.load_kernel(ring_.weights, input_), workload_,
                                             ring_);
  }

 private:
  Workload workload_;
  std::vector<float> input_;
  MatrixRing ring_;
};

}  // namespace

std::unique_ptr<Trial> make_kernel_trial(const Workload& workload, const TrialSetting& setting,
                                         Bench& bench) {
  return std::make_unique<KernelTrial>(workload, setting, bench);
}

}  // namespace tb
