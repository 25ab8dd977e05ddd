// The `gemm` level: the whole expert block on the thread pool. A dense layer has one expert.
#include <algorithm>
#include <optional>

#include "levels/evictor.h"
#include "levels/regimes.h"
#include "levels/routings.h"
#include "levels/trial.h"
#include "model/divided_call.h"
#include "model/synthetic.h"
#include "support/random.h"

namespace tb {
namespace {

class GemmTrial final : public Trial {
 public:
  GemmTrial(const Workload& workload, const TrialSetting& setting, Bench& bench)
      : workload_(workload),
        routings_(make_routings(workload, setting, bench)),
        input_(workload.tokens * workload.k),
        out_(input_.size()),
        evictor_(setting.dram_bytes, bench) {
    bench.pool.park();  // replaying a routing has used it
    fill_gaussian(input_, derive_seed(setting.seed, "input"));
    const bool from_dram = workload.regime == Regime::kDram;
    size_t bytes = 0;
    do {
      layers_.push_back(
          make_layer(derive_seed(setting.seed, "layer", layers_.size()), bench.arena));
      bytes += 3 * layers_.back().gate.bytes();
    } while (from_dram && bytes < setting.dram_bytes);
    if (from_dram) dealer_.emplace(layers_.size(), workload.experts, setting.seed);
  }

  std::unique_ptr<Contender> enter(Arm& arm) override {
    return std::make_unique<Side>(*this, arm, arm.load_experts(layers_));
  }

  double eviction_seconds() override { return evictor_.seconds_for_part(); }

  [[nodiscard]] std::map<int64_t, double> experts_by_tokens() const override {
    std::map<int64_t, double> histogram;
    for (const Routing& routing : routings_) {
      for (const int64_t tokens : routing.tokens_per_expert()) {
        if (tokens > 0) histogram[tokens] += 1.0 / static_cast<double>(routings_.size());
      }
    }
    return histogram;
  }

 private:
  class Side final : public Contender {
   public:
    Side(GemmTrial& trial, Arm& arm, std::unique_ptr<ExpertJob> job)
        : trial_(trial), arm_(arm), job_(std::move(job)) {}

    double time(int round, int64_t calls, Meter& meter) override {
      return time_region(meter, trial_.set_up_calls(*job_, round, calls));
    }

    // Weights that are meant to be in a cache would not survive the other arms' turns.
    [[nodiscard]] bool divisible() const override { return trial_.dealer_ && job_->divisible(); }

    double time_part(int round, Part part, Meter& meter) override {
      if (part.index == 0)
        call_.begin(trial_.set_up_calls(*job_, round, 1), work().macs, part.count);
      return time_region(meter, [&] { call_.run_part(); });
    }

    // The ring keeps whole calls apart, but it may have fewer layers than there are calls under
    // way.
    void cool_caches(bool divided) override {
      if (divided) trial_.evictor_.evict_for(arm_, true);
    }

    [[nodiscard]] Work work() const override {
      double visited = 0;
      for (const auto& [tokens, experts] : trial_.experts_by_tokens()) visited += experts;
      const Workload& w = trial_.workload_;
      return {static_cast<double>(3 * w.k * w.rows * w.tokens * w.experts_used),
              visited * static_cast<double>(job_->expert_bytes())};
    }

    Profile* profile() override { return job_->profile(); }

    [[nodiscard]] std::string path() const override { return job_->path(); }

   private:
    GemmTrial& trial_;
    Arm& arm_;
    std::unique_ptr<ExpertJob> job_;
    DividedCall call_;
  };

  [[nodiscard]] ExpertTensors make_layer(uint64_t seed, Arena& arena) const {
    const auto tensor = [&](std::string_view name, int64_t k, int64_t rows) {
      return synthetic_tensor(*find_format(workload_.format), k, rows, workload_.experts,
                              derive_seed(seed, name), arena);
    };
    return {tensor("gate", workload_.k, workload_.rows), tensor("up", workload_.k, workload_.rows),
            tensor("down", workload_.rows, workload_.k)};
  }

  std::function<void()> set_up_calls(ExpertJob& job, int round, int64_t count) {
    const Routing& routing = routings_[round % routings_.size()];
    std::vector<ExpertDealer::Call> calls(count, {0, routing});
    if (dealer_) {
      for (ExpertDealer::Call& call : calls) call = dealer_->deal(routing);
    } else {
      warm(job, routing);
    }
    std::ranges::fill(out_, 0.0F);
    return [this, &job, calls = std::move(calls)] {
      for (const auto& call : calls) job.run(call.layer, call.routing, input_.data(), out_.data());
    };
  }

  // Brings this arm's weights back into the cache, and keeps that out of its profile.
  void warm(ExpertJob& job, const Routing& routing) {
    Profile* profile = job.profile();
    const Profile before = profile != nullptr ? *profile : Profile{};
    job.run(0, routing, input_.data(), out_.data());
    if (profile != nullptr) *profile = before;
  }

  Workload workload_;
  std::vector<Routing> routings_;
  std::vector<float> input_;
  std::vector<float> out_;
  Evictor evictor_;
  std::vector<ExpertTensors> layers_;
  std::optional<ExpertDealer> dealer_;
};

}  // namespace

std::unique_ptr<Trial> make_gemm_trial(const Workload& workload, const TrialSetting& setting,
                                       Bench& bench) {
  return std::make_unique<GemmTrial>(workload, setting, bench);
}

}  // namespace tb
