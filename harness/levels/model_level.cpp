// The `model` level: a full forward pass. Decode pairs the arms token by token, prefill part by
// part of a batch, always on identical tokens.
#include "levels/evictor.h"
#include "levels/model_work.h"
#include "levels/routings.h"
#include "levels/trial.h"
#include "model/divided_call.h"
#include "model/synthetic.h"
#include "support/random.h"

namespace tb {
namespace {

class ModelTrial final : public Trial {
 public:
  ModelTrial(const Workload& workload, const TrialSetting& setting, Bench& bench)
      : workload_(workload),
        seed_(setting.seed),
        evictor_(setting.dram_bytes, bench),
        model_(loaded_model(workload, workload.layers, setting, bench)),
        tokens_(random_tokens(workload.tokens, model_->config.vocabulary, setting.seed)),
        evicts_itself_(plain_bytes_streamed(*model_, workload) >=
                       static_cast<double>(setting.dram_bytes)) {}

  std::unique_ptr<Contender> enter(Arm& arm) override {
    auto job = arm.load_model(*model_, workload_.depth + workload_.tokens);
    job->fill_context(workload_.depth, derive_seed(seed_, "context"));
    return std::make_unique<Side>(*this, arm, std::move(job));
  }

  [[nodiscard]] bool repeats_calls() const override { return false; }

  [[nodiscard]] int fixed_rounds() const override {
    return workload_.phase == Phase::kDecode ? static_cast<int>(workload_.tokens) : 0;
  }

  double eviction_seconds() override { return evictor_.seconds_for_part(); }

 private:
  class Side final : public Contender {
   public:
    Side(ModelTrial& trial, Arm& arm, std::unique_ptr<ModelJob> job)
        : trial_(trial), arm_(arm), job_(std::move(job)) {}

    double time(int round, int64_t /*calls*/, Meter& meter) override {
      return time_region(meter, trial_.set_up_call(*job_, round));
    }

    // Each token of a decode has experts of its own. A hypervisor may have unmapped those that lay
    // idle while other arms loaded, and then their first use takes several times as long.
    void rehearse() override {
      const Workload& w = trial_.workload_;
      if (w.phase != Phase::kDecode || trial_.model_->config.experts == 1) return;
      job_->set_position(w.depth);
      job_->evaluate(trial_.tokens_, Logits::kLast);
    }

    [[nodiscard]] bool divisible() const override { return job_->divisible(); }

    double time_part(int round, Part part, Meter& meter) override {
      if (part.index == 0) call_.begin(trial_.set_up_call(*job_, round), work().macs, part.count);
      return time_region(meter, [&] { call_.run_part(); });
    }

    void cool_caches(bool divided) override {
      if (divided || !trial_.evicts_itself_) trial_.evictor_.evict_for(arm_, divided);
    }

    [[nodiscard]] Work work() const override {
      const Model& model = *trial_.model_;
      const Workload& w = trial_.workload_;
      const double cache = attention_bytes(model.config, w);
      Work work{0, job_->streamed_bytes() + cache};
      // Which experts a batch visits depends on its routing.
      if (w.phase == Phase::kDecode || model.config.experts == 1)
        work.plain_bytes = plain_bytes_streamed(model, w) + cache;
      for (const auto& [format, macs] : macs_by_format(model, w)) work.macs += macs;
      return work;
    }

    Profile* profile() override { return job_->profile(); }

    [[nodiscard]] std::string path() const override { return job_->path(); }

   private:
    ModelTrial& trial_;
    Arm& arm_;
    std::unique_ptr<ModelJob> job_;
    DividedCall call_;
  };

  std::function<void()> set_up_call(ModelJob& job, int round) const {
    const int64_t first = workload_.phase == Phase::kDecode ? round : 0;
    const auto tokens = std::span(tokens_).subspan(first, workload_.tokens_per_call());
    job.set_position(workload_.depth + first);
    const Logits logits = workload_.all_logits ? Logits::kAll : Logits::kLast;
    return [&job, tokens, logits] { job.evaluate(tokens, logits); };
  }

  Workload workload_;
  uint64_t seed_;
  Evictor evictor_;
  std::shared_ptr<const Model> model_;
  std::vector<int32_t> tokens_;
  bool evicts_itself_;  // a whole call streams more weights than the caches could keep
};

}  // namespace

std::shared_ptr<const Model> loaded_model(const Workload& workload, int64_t layers,
                                          const TrialSetting& setting, Bench& bench) {
  return bench.kept("model", [&] {
    auto model = std::make_shared<Model>(describe_model(workload, setting.files, layers));
    load_weights(*model, bench.arena, derive_seed(setting.seed, "model"));
    return model;
  });
}

std::unique_ptr<Trial> make_model_trial(const Workload& workload, const TrialSetting& setting,
                                        Bench& bench) {
  return std::make_unique<ModelTrial>(workload, setting, bench);
}

}  // namespace tb
