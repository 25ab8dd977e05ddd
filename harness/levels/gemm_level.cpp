// The `gemm` level: the whole expert block on the thread pool. A dense layer has one expert.
#include <algorithm>
#include <optional>
#include <set>

#include "levels/evictor.h"
#include "levels/routings.h"
#include "levels/trial.h"
#include "machine/cache_flush.h"
#include "model/divided_call.h"
#include "model/synthetic.h"
#include "support/random.h"

namespace tb {
namespace {

// Layers of one format, which the arms of that format take in turn.
struct LayerRing {
  std::vector<ExpertTensors> layers;
  std::optional<ExpertDealer> dealer;  // from `dram` only
};

ExpertTensors make_layer(const Format& format, const GemmShape& w, uint64_t seed, Arena& arena) {
  const auto tensor = [&](std::string_view name, int64_t k, int64_t rows) {
    return synthetic_tensor(format, k, rows, w.experts, derive_seed(seed, name), arena);
  };
  return {tensor("gate", w.k, w.rows), tensor("up", w.k, w.rows), tensor("down", w.rows, w.k)};
}

std::shared_ptr<LayerRing> make_ring(const Format& format, const Workload& w,
                                     const TrialSetting& setting, Arena& arena) {
  auto ring = std::make_shared<LayerRing>();
  std::vector<ExpertTensors>& layers = ring->layers;
  const bool from_dram = w.regime == Regime::kDram;
  do {
    layers.push_back(
        make_layer(format, w.gemm(), derive_seed(setting.seed, "layer", layers.size()), arena));
  } while (from_dram && 3 * layers.back().gate.bytes() * layers.size() < setting.ring_bytes(w));
  if (from_dram) ring->dealer.emplace(layers.size(), w.gemm().experts, setting.seed);
  return ring;
}

class GemmTrial final : public Trial {
 public:
  GemmTrial(const Workload& workload, const TrialSetting& setting, CellResources& resources)
      : workload_(workload),
        setting_(setting),
        resources_(resources),
        routings_(make_routings(workload, setting, resources)),
        unchecked_out_(workload.tokens * workload.gemm().k),
        evictor_(setting.ring_bytes(workload), resources) {
    resources.pool.park();                   // replaying a routing has used it
    ring_of(*find_format(workload.format));  // now, so that it is no part of an arm's loading
  }

  std::unique_ptr<ArmTrial> enter(Arm& arm) override {
    LayerRing& ring =
        ring_of(arm.format() != nullptr ? *arm.format() : *find_format(workload_.format));
    return std::make_unique<OneArm>(*this, ring, arm, arm.load_experts(ring.layers));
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
  class OneArm final : public ArmTrial {
   public:
    OneArm(GemmTrial& trial, LayerRing& ring, Arm& arm, std::unique_ptr<ExpertJob> job)
        : trial_(trial),
          ring_(ring),
          arm_(arm),
          job_(std::move(job)),
          input_(trial.unchecked_out_.size()),
          out_(input_.size()) {}

    double time(int round, int64_t calls, Meter& meter) override {
      parts_ = 1;
      return time_region(meter, set_up_calls(round, calls));
    }

    // Weights that are meant to be in a cache would not survive the other arms' turns.
    [[nodiscard]] bool divisible() const override { return ring_.dealer && job_->divisible(); }

    double time_part(int round, Part part, Meter& meter) override {
      parts_ = part.count;
      if (part.index == 0) call_.begin(set_up_calls(round, 1), work().macs, part.count);
      return time_region(meter, [&] { call_.run_part(); });
    }

    // The ring keeps whole calls apart, but it may have fewer layers than there are calls under
    // way.
    void cool_caches(bool divided) override {
      if (divided) trial_.evictor_.evict_for(arm_, true);
    }

    std::vector<std::string> check() override {
      const ExpertDealer::Call& last = calls_.back();
      const uint64_t seed = derive_seed(trial_.setting_.seed, "check");
      call_.run_untimed(
          [&] { job_->check(last.layer, last.routing, input_.data(), out_.data(), seed); },
          work().macs, parts_);
      return {};
    }

    [[nodiscard]] Work work() const override {
      double visited = 0;
      for (const auto& [tokens, experts] : trial_.experts_by_tokens()) visited += experts;
      const GemmShape& block = trial_.workload_.gemm();
      const auto [gate, up, down] = job_->weights(0, 0);
      return {static_cast<double>(3 * block.k * block.rows * trial_.workload_.tokens *
                                  block.experts_used),
              visited * static_cast<double>(gate.size() + up.size() + down.size()),
              visited * static_cast<double>(3 * ring_.layers.front().gate.matrix_bytes())};
    }

    Profile* profile() override { return job_->profile(); }

    [[nodiscard]] std::string path() const override { return job_->path(); }

   private:
    std::function<void()> set_up_calls(int round, int64_t count) {
      const Routing& routing = trial_.routings_[std::max(round, 0) % trial_.routings_.size()];
      fill_gaussian(input_, derive_seed(trial_.setting_.seed, "input", round));
      calls_.assign(count, {0, routing});
      if (ring_.dealer) {
        for (ExpertDealer::Call& call : calls_) call = ring_.dealer->deal(routing);
        flush_weights();
      } else {
        warm(routing);
      }
      if (count > 1) std::ranges::fill(trial_.unchecked_out_, 0.0F);
      std::ranges::fill(out_, 0.0F);
      return [this] {
        for (size_t i = 0; i < calls_.size(); ++i) {
          change_input(i);
          std::vector<float>& out = i + 1 < calls_.size() ? trial_.unchecked_out_ : out_;
          slowdown_.run(
              [&] { job_->run(calls_[i].layer, calls_[i].routing, input_.data(), out.data()); });
        }
      };
    }

    void flush_weights() {
      for (const auto& [layer, routing] : calls_) {
        for (const int32_t expert : std::set(routing.ids.begin(), routing.ids.end()))
          std::ranges::for_each(job_->weights(layer, expert), flush_from_caches);
      }
      arm_.wake();  // its threads may have tired of waiting
    }

    // Negates one more activation of every token.
    void change_input(size_t call) {
      const auto k = static_cast<size_t>(trial_.workload_.gemm().k);
      for (size_t at = call % k; at < input_.size(); at += k) input_[at] = -input_[at];
    }

    // Brings this arm's weights back into the cache, and keeps that out of its profile.
    void warm(const Routing& routing) {
      Profile* profile = job_->profile();
      const Profile before = profile != nullptr ? *profile : Profile{};
      job_->run(0, routing, input_.data(), out_.data());
      if (profile != nullptr) *profile = before;
    }

    GemmTrial& trial_;
    LayerRing& ring_;
    Arm& arm_;
    std::unique_ptr<ExpertJob> job_;
    Slowdown slowdown_{arm_.slower_percent};
    // The last sample's calls, and the input and the result of the last of them.
    std::vector<ExpertDealer::Call> calls_;
    int parts_ = 1;
    std::vector<float> input_;
    std::vector<float> out_;
    DividedCall call_;
  };

  LayerRing& ring_of(const Format& format) {
    std::shared_ptr<LayerRing>& ring = rings_[&format];
    if (ring == nullptr) {
      ring = resources_.kept("layers " + std::string(format.name), [&] {
        return make_ring(format, workload_, setting_, resources_.arena);
      });
    }
    return *ring;
  }

  Workload workload_;
  TrialSetting setting_;
  CellResources& resources_;
  std::vector<Routing> routings_;
  std::vector<float> unchecked_out_;  // the calls of a sample but its last add to this
  Evictor evictor_;
  std::map<const Format*, std::shared_ptr<LayerRing>> rings_;
};

}  // namespace

std::unique_ptr<Trial> make_gemm_trial(const Workload& workload, const TrialSetting& setting,
                                       CellResources& resources) {
  return std::make_unique<GemmTrial>(workload, setting, resources);
}

}  // namespace tb
