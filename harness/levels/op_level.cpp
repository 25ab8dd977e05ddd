// One op other than a product of weights: on one thread at `kernel`, and on the cell's at `gemm`.
// All arms read the same sources, which stay in the caches as far as they fit, as they do in a
// model.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "levels/trial.h"
#include "model/margins.h"
#include "model/op_operands.h"
#include "proof/checks/op_difference.h"
#include "proof/checks/op_reference.h"
#include "support/random.h"

namespace tb {
namespace {

class OpTrial final : public Trial {
 public:
  OpTrial(const Workload& workload, const TrialSetting& setting, CellResources& resources)
      : shape_(*workload.op()),
        label_(label(workload)),
        seed_(setting.seed),
        resources_(resources) {
    for (size_t i = 0; i < shape_.sources.size(); ++i) {
      const Operand& source = shape_.sources[i];
      sources_.push_back(margins_.allocate(resources.arena, operand_bytes(source), "sources"));
      fill_source(shape_, i, seed_, sources_.back());
      if (!varied_ && source.format == "f32" && source.values.visible == 0) varied_ = i;
    }
  }

  std::unique_ptr<ArmTrial> enter(Arm& arm) override {
    const Bytes result =
        margins_.allocate(resources_.arena, operand_bytes(shape_.result), "result");
    results_[&arm] = result;
    return std::make_unique<OneArm>(*this, arm, result, arm.load_op(shape_, sources_, result));
  }

 private:
  class OneArm final : public ArmTrial {
   public:
    OneArm(OpTrial& trial, Arm& arm, Bytes result, std::unique_ptr<OpJob> job)
        : trial_(trial), arm_(arm), result_(result), job_(std::move(job)) {}

    // Each call has one value of its own, and the last has the round's input as it was drawn.
    double time(int round, int64_t calls, Meter& meter) override {
      float& varied = trial_.draw_input(round);
      const float drawn = varied;
      poison(result_);
      const double seconds = time_region(meter, [&] {
        for (int64_t left = calls - 1; left >= 0; --left) {
          varied = drawn * (1 - 1e-6F * static_cast<float>(left));
          slowdown_.run([this] { job_->run(); });
        }
      });
      trial_.margins_.check();
      job_->check_margins();
      return seconds;
    }

    std::vector<std::string> check() override {
      arm_.park();
      return trial_.check(result_);
    }

    [[nodiscard]] Work work() const override {
      return {.bytes = static_cast<double>(op_bytes(trial_.shape_))};
    }

   private:
    OpTrial& trial_;
    Arm& arm_;
    Bytes result_;
    std::unique_ptr<OpJob> job_;
    Slowdown slowdown_{arm_.slower_percent};
  };

  // Returns the value that changes between calls. Every arm draws, so all find the caches alike.
  float& draw_input(int round) {
    if (!varied_) return unused_;
    fill_source(shape_, *varied_, derive_seed(seed_, "input", round), sources_[*varied_]);
    return *reinterpret_cast<float*>(sources_[*varied_].data());
  }

  const std::optional<DenseOperand>& reference() {
    if (reference_) return *reference_;
    std::vector<DenseOperand> sources(sources_.size());
    for (size_t i = 0; i < sources.size(); ++i)
      sources[i] = read_operand(shape_.sources[i], sources_[i]);
    reference_ = reference_result(shape_, sources, resources_.pool);
    resources_.pool.park();
    return *reference_;
  }

  // Every arm's last call had the input that the sources still hold. Where no arm meets the
  // reference, the builds may mean something else by the op than we do, and nobody is blamed.
  std::vector<std::string> check(Bytes own) {
    const auto difference = [&](const DenseOperand& expected, Bytes result) {
      return op_difference(shape_, expected, read_operand(shape_.result, result));
    };
    if (const std::optional<DenseOperand>& exact = reference()) {
      const std::string fault = difference(*exact, own);
      if (fault.empty()) return {};
      const auto meets_it = [&](const auto& arm) { return difference(*exact, arm.second).empty(); };
      if (std::ranges::any_of(results_, meets_it))
        throw ArmFault(fmt::format("gives a wrong result in {}: {}", label_, fault));
    }
    const auto baseline =
        std::ranges::find_if(results_, [](const auto& arm) { return arm.first->is_baseline; });
    if (baseline == results_.end()) return {shape_.function};
    const DenseOperand expected = read_operand(shape_.result, baseline->second);
    if (const std::string fault = difference(expected, own); !fault.empty())
      throw ArmFault(fmt::format("differs from the baseline in {}: {}", label_, fault));
    if (std::ranges::none_of(expected.values, [](float value) { return std::isfinite(value); }))
      return {shape_.function + ", which gives no finite value"};
    if (reference())
      return {"the float64 reference of " + shape_.function + ", which no arm meets"};
    return {};
  }

  OpShape shape_;
  std::string label_;
  uint64_t seed_;
  CellResources& resources_;
  Margins margins_;
  std::vector<Bytes> sources_;
  std::optional<size_t> varied_;  // the source that each round draws anew
  float unused_ = 0;
  std::map<const Arm*, Bytes> results_;
  std::optional<std::optional<DenseOperand>> reference_;  // once it has been looked for
};

}  // namespace

std::unique_ptr<Trial> make_op_trial(const Workload& workload, const TrialSetting& setting,
                                     CellResources& resources) {
  return std::make_unique<OpTrial>(workload, setting, resources);
}

}  // namespace tb
