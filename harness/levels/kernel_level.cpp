// The `kernel` level: the matrix routine alone, on one thread, in Google Benchmark's timing loop.
#include "levels/kernel_level.h"

#include <benchmark/benchmark.h>

#include <algorithm>

#include "levels/regimes.h"
#include "machine/cache_flush.h"
#include "model/synthetic.h"
#include "support/random.h"

namespace tb {
namespace {

struct SilentReporter final : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    seconds = runs.front().real_accumulated_time;
  }

  double seconds = 0;
};

// Registering afresh costs microseconds; selecting among many by filter costs up to a millisecond.
template <class Body>
double time_iterations(int64_t iterations, Body body) {
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("kernel", body)->Iterations(iterations);
  SilentReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "all");
  return reporter.seconds;
}

class KernelArmTrial final : public ArmTrial {
 public:
  KernelArmTrial(Arm& arm, MatrixRing& ring) : calls_(arm, ring) {}

  double time(int round, int64_t calls, Meter& meter) override {
    calls_.set_up(round, calls);
    const double seconds = time_iterations(calls, [this, &meter](benchmark::State& state) {
      meter.start();
      for ([[maybe_unused]] auto iteration : state) calls_.call();
      meter.stop();
    });
    // At once, since a write that goes on beyond a margin reaches another arm's buffers.
    calls_.job().check_margins();
    return seconds;
  }

  std::vector<std::string> check() override {
    calls_.check();
    // A fault that comes every second or third call may have spared that one.
    for (int calls = 1; calls <= 3; ++calls) {
      calls_.set_up(kSpareRound + calls, calls);
      for (int call = 0; call < calls; ++call) calls_.call();
      calls_.check();
    }
    return {};
  }

  [[nodiscard]] Work work() const override { return calls_.work(); }
  [[nodiscard]] std::string path() const override { return calls_.job().path(); }

 private:
  static constexpr int kSpareRound = 1000;  // no sample has its input

  KernelCalls calls_;
};

class KernelTrial final : public Trial {
 public:
  KernelTrial(const Workload& workload, const TrialSetting& setting, CellResources& resources)
      : ring_(workload, setting, resources.arena) {}

  std::unique_ptr<ArmTrial> enter(Arm& arm) override {
    return std::make_unique<KernelArmTrial>(arm, ring_);
  }

 private:
  MatrixRing ring_;
};

}  // namespace

MatrixRing::MatrixRing(const Workload& cell, const TrialSetting& setting, Arena& arena)
    : workload(cell), seed(setting.seed) {
  const Format& format = *find_format(cell.format);
  const auto [k, rows] = cell.kernel();
  size_t ring_bytes = 0;
  if (cell.regime == Regime::kL3)
    ring_bytes = resident_bytes(Regime::kL3, binding_of(cell.team()).shares);
  if (cell.regime == Regime::kDram) ring_bytes = setting.ring_bytes(cell);
  const auto count = static_cast<int64_t>(ring_bytes / (format.row_bytes(k) * rows));
  weights = synthetic_tensor(format, k, rows, std::max<int64_t>(count, 1),
                             derive_seed(seed, "weights"), arena);
}

KernelCalls::KernelCalls(Arm& arm, MatrixRing& ring)
    : ring_(ring),
      input_(ring.workload.tokens * ring.weights.k),
      job_(arm.load_kernel(ring.weights, input_)),
      slowdown_(arm.slower_percent) {}

void KernelCalls::set_up(int round, int64_t calls) {
  const Workload& w = ring_.workload;
  Random random(derive_seed(ring_.seed, "input", round));
  fill_gaussian(input_, random.next());
  job_->stage(0, w.tokens);
  changes_.record(*job_, input_, ring_.weights.k, calls, random);
  job_->poison_output();

  // One reading does not settle a ring in L3, which favours lines that are reused. Arms that share
  // their weights would then have an edge over one that has its own.
  constexpr int kSettlingReads = 6;
  for (int i = 0; w.regime == Regime::kL3 && i < kSettlingReads; ++i) read_through(job_->weights());
  const int64_t count = ring_.weights.count;
  const size_t stride = job_->weights().size() / count;
  for (int64_t i = 1; w.regime == Regime::kDram && i <= std::min(calls + 1, count); ++i)
    flush_from_caches(job_->weights().subspan((ring_.cursor + i) % count * stride, stride));
  multiply();
}

void KernelCalls::check() {
  job_->check_margins();
  job_->check(last_matrix_, derive_seed(ring_.seed, "check"));
}

Work KernelCalls::work() const {
  return {static_cast<double>(ring_.weights.k * ring_.weights.rows * ring_.workload.tokens),
          static_cast<double>(job_->weights().size()) / static_cast<double>(ring_.weights.count),
          static_cast<double>(ring_.weights.matrix_bytes())};
}

std::unique_ptr<Trial> make_kernel_trial(const Workload& workload, const TrialSetting& setting,
                                         CellResources& resources) {
  return std::make_unique<KernelTrial>(workload, setting, resources);
}

}  // namespace tb
