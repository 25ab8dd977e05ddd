// The `kernel` level: the matrix routine alone, on one thread, in Google Benchmark's timing loop.
#include "levels/kernel_level.h"

#include <benchmark/benchmark.h>

#include <algorithm>

#include "levels/regimes.h"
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

class KernelContender final : public Contender {
 public:
  KernelContender(Arm& arm, MatrixRing& ring) : job_(ring.load(arm)), ring_(ring) {}

  double time(int /*round*/, int64_t calls, Meter& meter) override {
    ring_.warm(*job_);  // other arms have run since the last sample
    return time_iterations(calls, [this, &meter](benchmark::State& state) {
      meter.start();
      for ([[maybe_unused]] auto iteration : state) ring_.call(*job_);
      meter.stop();
    });
  }

  [[nodiscard]] Work work() const override { return ring_.work(*job_); }

  [[nodiscard]] std::string path() const override { return job_->path(); }

 private:
  std::unique_ptr<KernelJob> job_;
  MatrixRing& ring_;
};

class KernelTrial final : public Trial {
 public:
  KernelTrial(const Workload& workload, const TrialSetting& setting, Bench& bench)
      : ring_(workload, setting, bench.arena) {}

  std::unique_ptr<Contender> enter(Arm& arm) override {
    return std::make_unique<KernelContender>(arm, ring_);
  }

 private:
  MatrixRing ring_;
};

}  // namespace

MatrixRing::MatrixRing(const Workload& workload, const TrialSetting& setting, Arena& arena)
    : workload_(workload), input_(workload.tokens * workload.k) {
  const Format& format = *find_format(workload.format);
  size_t ring_bytes = 0;
  if (workload.regime == Regime::kL3)
    ring_bytes = resident_bytes(Regime::kL3, host_topology().caches);
  if (workload.regime == Regime::kDram) ring_bytes = setting.dram_bytes;
  const auto count =
      static_cast<int64_t>(ring_bytes / (format.row_bytes(workload.k) * workload.rows));
  weights_ = synthetic_tensor(format, workload.k, workload.rows, std::max<int64_t>(count, 1),
                              derive_seed(setting.seed, "weights"), arena);
  fill_gaussian(input_, derive_seed(setting.seed, "input"));
}

void MatrixRing::warm(KernelJob& job) {
  // One reading does not settle a ring in L3, which favours lines that are reused. Arms that share
  // their weights would then have an edge over one that has its own.
  constexpr int kSettlingReads = 6;
  for (int i = 0; workload_.regime == Regime::kL3 && i < kSettlingReads; ++i)
    read_through(job.weights());
  call(job);
}

Work MatrixRing::work(const KernelJob& job) const {
  return {static_cast<double>(workload_.k * workload_.rows * workload_.tokens),
          static_cast<double>(job.weights().size()) / static_cast<double>(weights_.count),
          static_cast<double>(weights_.matrix_bytes())};
}

std::unique_ptr<Trial> make_kernel_trial(const Workload& workload, const TrialSetting& setting,
                                         Bench& bench) {
  return std::make_unique<KernelTrial>(workload, setting, bench);
}

}  // namespace tb
