// The `model` level: a full forward pass. Decode pairs the arms token by token, prefill part by
// part of a batch, always on identical tokens.
#include "levels/evictor.h"
#include "levels/model_work.h"
#include "levels/trial.h"
#include "machine/cache_flush.h"
#include "model/divided_call.h"
#include "model/synthetic.h"
#include "records/arm.h"
#include "support/random.h"

namespace tb {
namespace {

// The caches hold at most a quarter of one ring, and so 3% of this many.
constexpr double kRingsThatNoCacheHelps = 8;

class ModelTrial final : public Trial {
 public:
  ModelTrial(const Workload& workload, const TrialSetting& setting, CellResources& resources)
      : workload_(workload),
        seed_(setting.seed),
        pool_(resources.pool),
        evictor_(setting.ring_bytes(workload), resources),
        model_(loaded_model(workload, workload.model().layers, setting, resources)),
        tokens_(random_tokens(workload.tokens, model_->config.vocabulary, setting.seed)),
        rings_per_call_(plain_bytes_streamed(*model_, workload) /
                        static_cast<double>(setting.ring_bytes(workload))),
        flushes_(rings_per_call_ < kRingsThatNoCacheHelps) {}

  std::unique_ptr<ArmTrial> enter(Arm& arm) override {
    auto job = arm.load_model(*model_, workload_.model().depth + workload_.tokens);
    job->fill_context(workload_.model().depth, derive_seed(seed_, "context"));
    // All arms or none, and another process's memory is out of reach.
    flushes_ = flushes_ && arm.process() == getpid();
    return std::make_unique<OneArm>(*this, arm, std::move(job));
  }

  [[nodiscard]] bool repeats_calls() const override { return false; }

  [[nodiscard]] int fixed_rounds() const override {
    return workload_.phase == Phase::kDecode ? static_cast<int>(workload_.tokens) : 0;
  }

  double eviction_seconds() override { return evictor_.seconds_for_part(); }

 private:
  class OneArm final : public ArmTrial {
   public:
    OneArm(ModelTrial& trial, Arm& arm, std::unique_ptr<ModelJob> job)
        : trial_(trial), arm_(arm), job_(std::move(job)) {}

    double time(int round, int64_t /*calls*/, Meter& meter) override {
      const double seconds = time_region(meter, set_up_call(round));
      keep_logits(round, 1);
      // The next arm takes the same token, and so the same experts.
      if (trial_.model_->config.experts > 1) flush_weights();
      return seconds;
    }

    // Each token of a decode has experts of its own. A hypervisor may have unmapped those that lay
    // idle while other arms loaded, and then their first use takes several times as long.
    void rehearse() override {
      const Workload& w = trial_.workload_;
      if (w.phase != Phase::kDecode || trial_.model_->config.experts == 1) return;
      job_->set_position(w.model().depth);
      job_->evaluate(trial_.tokens_, Logits::kLast);
    }

    [[nodiscard]] bool divisible() const override { return job_->divisible(); }

    double time_part(int round, Part part, Meter& meter) override {
      if (part.index == 0) call_.begin(set_up_call(round), work().macs, part.count);
      const double seconds = time_region(meter, [&] { call_.run_part(); });
      if (part.index == part.count - 1) keep_logits(round, part.count);
      return seconds;
    }

    void cool_caches(bool divided) override {
      if (divided || trial_.rings_per_call_ < 1) trial_.evictor_.evict_for(arm_, divided);
      if (!divided) flush_weights();
    }

    // Checks the first round, because a recurrent model can go back to no other.
    std::vector<std::string> check() override {
      go_to(0);
      std::vector<std::string> unchecked;
      const uint64_t seed = derive_seed(trial_.seed_, "check");
      call_.run_untimed(
          [&] { unchecked = job_->check(tokens_, trial_.logits(), first_logits_, seed); },
          work().macs, first_parts_);
      return unchecked;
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

    std::vector<OpTime> time_ops(int round) override {
      go_to(round);
      return job_->time_ops(tokens_, trial_.logits());
    }

    Profile* profile() override { return job_->profile(); }

    [[nodiscard]] std::string path() const override { return job_->path(); }

   private:
    void flush_weights() {
      if (!trial_.flushes_) return;
      const auto matrices = job_->streamed_weights();
      trial_.pool_.for_each(std::ssize(matrices),
                            [&](int64_t i, int /*thread*/) { flush_from_caches(matrices[i]); });
      arm_.wake();  // those that finished early may have tired of waiting
    }

    // A decode's rounds are the tokens of one text, which each further lap shifts by one. Each
    // prefill has a text of its own.
    void go_to(int round) {
      const Workload& w = trial_.workload_;
      const int64_t step = w.phase == Phase::kDecode ? std::max(round, 0) : 0;
      const int64_t first = step % w.tokens;
      tokens_ = w.phase == Phase::kDecode
                    ? std::vector{trial_.tokens_[(first + step / w.tokens) % w.tokens]}
                    : random_tokens(w.tokens, trial_.model_->config.vocabulary,
                                    derive_seed(trial_.seed_, "prompt", round));
      job_->set_position(w.model().depth + first);
    }

    std::function<void()> set_up_call(int round) {
      go_to(round);
      return
          [this] { slowdown_.run([this] { logits_ = job_->evaluate(tokens_, trial_.logits()); }); };
    }

    void keep_logits(int round, int parts) {
      if (round != 0) return;
      first_logits_.assign(logits_.begin(), logits_.end());
      first_parts_ = parts;
    }

    ModelTrial& trial_;
    Arm& arm_;
    std::unique_ptr<ModelJob> job_;
    Slowdown slowdown_{arm_.slower_percent};
    std::vector<int32_t> tokens_;
    std::span<const float> logits_;
    std::vector<float> first_logits_;
    int first_parts_ = 1;
    DividedCall call_;
  };

  [[nodiscard]] Logits logits() const {
    return workload_.model().all_logits ? Logits::kAll : Logits::kLast;
  }

  Workload workload_;
  uint64_t seed_;
  ThreadPool& pool_;
  Evictor evictor_;
  std::shared_ptr<const Model> model_;
  std::vector<int32_t> tokens_;
  double rings_per_call_;  // the weights that a whole call streams, in DRAM rings
  bool flushes_;           // whether they are taken out of the caches before each whole call
};

}  // namespace

std::shared_ptr<const Model> loaded_model(const Workload& workload, int64_t layers,
                                          const TrialSetting& setting, CellResources& resources) {
  if (workload.level() == Level::kModel) resources.engine_options = workload.model().engine_options;
  resources.small_pages = !workload.engine().empty();
  return resources.kept("model", [&] {
    auto model = std::make_shared<Model>(describe_model(workload, setting.files, layers));
    load_weights(*model, resources.arena, derive_seed(setting.seed, "model"));
    return model;
  });
}

std::unique_ptr<Trial> make_model_trial(const Workload& workload, const TrialSetting& setting,
                                        CellResources& resources) {
  return std::make_unique<ModelTrial>(workload, setting, resources);
}

}  // namespace tb
