// The `model` level: a full forward pass. Decode pairs the arms token by token, prefill batch by
// batch, always on identical tokens.
#include "levels/model_work.h"
#include "levels/regimes.h"
#include "levels/routings.h"
#include "levels/trial.h"
#include "support/random.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

class ModelTrial final : public Trial {
 public:
  ModelTrial(const Workload& workload, const TrialSetting& setting, Bench& bench)
      : workload_(workload),
        seed_(setting.seed),
        pool_(bench.pool),
        model_(describe_model(workload, setting.files, workload.layers)),
        tokens_(random_tokens(workload.tokens, model_.config.vocabulary, setting.seed)) {
    load_weights(model_, bench.arena, derive_seed(setting.seed, "model"));
    if (plain_bytes_streamed(model_, workload) < static_cast<double>(setting.dram_bytes)) {
      evictor_ = written_memory(setting.dram_bytes, bench.arena);
    }
  }

  std::unique_ptr<Contender> enter(Arm& arm) override {
    auto job = arm.load_model(model_, workload_.depth + workload_.tokens);
    job->fill_context(workload_.depth, derive_seed(seed_, "context"));
    return std::make_unique<Side>(*this, std::move(job));
  }

  [[nodiscard]] bool repeats_calls() const override { return false; }

  [[nodiscard]] int fixed_rounds() const override {
    return workload_.phase == Phase::kDecode ? static_cast<int>(workload_.tokens) : 0;
  }

 private:
  class Side final : public Contender {
   public:
    Side(ModelTrial& trial, std::unique_ptr<ModelJob> job) : trial_(trial), job_(std::move(job)) {}

    double time(int round, int64_t /*calls*/, Meter& meter) override {
      return trial_.time(*job_, round, meter);
    }

    [[nodiscard]] Work work() const override {
      Work work{0,
                job_->streamed_bytes() + attention_bytes(trial_.model_.config, trial_.workload_)};
      for (const auto& [format, macs] : macs_by_format(trial_.model_, trial_.workload_)) {
        work.macs += macs;
      }
      return work;
    }

    Profile* profile() override { return job_->profile(); }

    [[nodiscard]] std::string path() const override { return job_->path(); }

   private:
    ModelTrial& trial_;
    std::unique_ptr<ModelJob> job_;
  };

  double time(ModelJob& job, int round, Meter& meter) {
    const int64_t first = workload_.phase == Phase::kDecode ? round : 0;
    const auto tokens = std::span(tokens_).subspan(first, workload_.tokens_per_call());
    job.set_position(workload_.depth + first);
    // Weights too few to push themselves out of the caches would stay warm from the last arm.
    if (!evictor_.empty()) read_through(evictor_, pool_);
    meter.start();
    const Stopwatch stopwatch;
    job.evaluate(tokens, workload_.all_logits ? Logits::kAll : Logits::kLast);
    const double seconds = stopwatch.seconds();
    meter.stop();
    return seconds;
  }

  Workload workload_;
  uint64_t seed_;
  ThreadPool& pool_;
  Model model_;
  std::vector<int32_t> tokens_;
  std::span<const std::byte> evictor_;
};

}  // namespace

std::unique_ptr<Trial> make_model_trial(const Workload& workload, const TrialSetting& setting,
                                        Bench& bench) {
  return std::make_unique<ModelTrial>(workload, setting, bench);
}

}  // namespace tb
