#include "arms/slowdown.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/divided_call.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

// Hundreds of clock readings long, and a small part of a sample.
constexpr double kStrideSeconds = 20e-6;
constexpr double kShortestCallSeconds = 20e-9;

double seconds_per_reading(double (*clock)()) {
  constexpr int kReadings = 64;
  double least = INFINITY;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const double start = clock();
    for (int i = 1; i < kReadings; ++i) clock();
    least = std::min(least, (clock() - start) / kReadings);
  }
  return least;
}

template <class Interface>
class SlowedJob : public Interface {
 public:
  SlowedJob(std::unique_ptr<Interface> inner, int percent)
      : job(std::move(inner)), slowdown(percent) {}

  [[nodiscard]] std::string path() const override { return job->path(); }
  [[nodiscard]] bool divisible() const override { return job->divisible(); }

 protected:
  std::unique_ptr<Interface> job;
  Slowdown slowdown;
};

class SlowedKernel final : public SlowedJob<KernelJob> {
 public:
  using SlowedJob::SlowedJob;

  void run(int64_t matrix) override {
    slowdown.run([&] { job->run(matrix); });
  }
  void stage(int64_t begin, int64_t end) override { job->stage(begin, end); }
  [[nodiscard]] std::vector<Bytes> staged() const override { return job->staged(); }
  void poison_output() override { job->poison_output(); }
  void check_margins() const override { job->check_margins(); }
  void check(int64_t matrix, uint64_t seed) override { job->check(matrix, seed); }
  [[nodiscard]] std::span<const std::byte> weights() const override { return job->weights(); }
};

class SlowedExperts final : public SlowedJob<ExpertJob> {
 public:
  using SlowedJob::SlowedJob;

  void run(size_t layer, const Routing& routing, const float* input, float* out) override {
    slowdown.run([&] { job->run(layer, routing, input, out); });
  }
  void check(size_t layer, const Routing& routing, const float* input, const float* out,
             uint64_t seed) override {
    job->check(layer, routing, input, out, seed);
  }
  [[nodiscard]] size_t expert_bytes() const override { return job->expert_bytes(); }
  Profile* profile() override { return job->profile(); }
};

class SlowedModel final : public SlowedJob<ModelJob> {
 public:
  using SlowedJob::SlowedJob;

  std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits) override {
    std::span<const float> result;
    slowdown.run([&] { result = job->evaluate(tokens, logits); });
    return result;
  }
  std::vector<std::string> check(std::span<const int32_t> tokens, Logits logits,
                                 std::span<const float> timed, uint64_t seed) override {
    return job->check(tokens, logits, timed, seed);
  }
  void fill_context(int64_t depth, uint64_t seed) override { job->fill_context(depth, seed); }
  void set_position(int64_t position) override { job->set_position(position); }
  [[nodiscard]] double streamed_bytes() const override { return job->streamed_bytes(); }
  Profile* profile() override { return job->profile(); }
};

class SlowedArm final : public Arm {
 public:
  SlowedArm(std::unique_ptr<Arm> arm, int percent) : arm_(std::move(arm)), percent_(percent) {}

  std::unique_ptr<KernelJob> load_kernel(const Tensor& weights,
                                         std::span<const float> input) override {
    return std::make_unique<SlowedKernel>(arm_->load_kernel(weights, input), percent_);
  }
  std::unique_ptr<ExpertJob> load_experts(std::span<const ExpertTensors> layers) override {
    return std::make_unique<SlowedExperts>(arm_->load_experts(layers), percent_);
  }
  std::unique_ptr<ModelJob> load_model(const Model& model, int64_t context) override {
    return std::make_unique<SlowedModel>(arm_->load_model(model, context), percent_);
  }
  [[nodiscard]] const Format* format() const override { return arm_->format(); }
  [[nodiscard]] std::vector<int> thread_ids() const override { return arm_->thread_ids(); }
  std::vector<FloatControl> float_controls() override { return arm_->float_controls(); }
  void park() override { arm_->park(); }
  void wake() override { arm_->wake(); }

 private:
  std::unique_ptr<Arm> arm_;
  int percent_;
};

}  // namespace

double working_seconds() {
  static const Stopwatch since_first_use;
  return since_first_use.seconds() - suspended_seconds();
}

Slowdown::Slowdown(int percent, double (*clock)())
    : share_(percent / 100.0), clock_(clock), reading_seconds_(seconds_per_reading(clock)) {}

// Of the two readings around a call, one's worth lies between `start` and `end`.
void Slowdown::pay(double start, double end) {
  const double call = std::max(end - start - reading_seconds_, kShortestCallSeconds);
  debt_ += share_ * call * static_cast<double>(stride_) - 2 * reading_seconds_;
  double now = end;
  while (now - end < debt_) now = clock_();
  // Being preempted while spinning must not pay for the calls to come.
  debt_ = std::max(debt_ - (now - end), -2 * reading_seconds_);
  calls_until_timed_ = stride_ = std::max(std::lround(kStrideSeconds / call), 1L);
}

std::unique_ptr<Arm> slowed_arm(std::unique_ptr<Arm> arm, int percent) {
  if (percent == 0) return arm;
  return std::make_unique<SlowedArm>(std::move(arm), percent);
}

}  // namespace tb
