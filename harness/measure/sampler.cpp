#include "measure/sampler.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <tuple>
#include <utility>

#include "machine/disturbances.h"
#include "support/random.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

// Twice the rounds of short calls, because a sum of parts has no median's defence against outliers.
constexpr int kPartsPerPass = 2 * kMostRounds;
// A part starts with cold caches, which must cost little beside it; and so must cooling them.
constexpr double kShortestPartSeconds = 20e-3;
constexpr double kEvictionsPerPart = 4;

// What finding the length of a call may take, beyond the first.
constexpr double kCalibrationSeconds = 0.1;

// A small model's token takes under a millisecond, right after an eviction, and 32 of those leave
// a pass's ratio about 2.5% off. So a decode goes through its tokens again until it has this time.
constexpr double kLeastDecodeSeconds = 0.06;
constexpr int kMostLaps = 4;

int64_t calls_to_fill_sample(double call_seconds) {
  return std::max(std::lround(kSampleSeconds / call_seconds), 1L);
}

StepTimes profile_ns(const Profile& profile, double calls) {
  StepTimes ns;
  const auto add = [&](const ProfileKey& key, double seconds) {
    if (seconds > 0) ns[key] += seconds * 1e9 / calls;
  };
  for (size_t i = 0; i < kOperationCount; ++i)
    add({name_of(static_cast<Operation>(i))}, profile.operations[i]);
  for (const ProductTime& product : profile.products) {
    const auto add_step = [&](const char* step, double seconds) {
      add({step, std::string(product.format->name), name_of(product.role)}, seconds);
    };
    if (product.plain_code) {
      add_step("plain", product.total());
    } else {
      add_step("quantize", product.quantize);
      add_step("prepare", product.prepare);
      add_step("multiply", product.multiply);
    }
  }
  return ns;
}

class SampledArm {
 public:
  SampledArm(int index, Arm& arm, Trial& trial, const std::vector<std::string>& events)
      : index_(index), arm_(&arm) {
    std::ignore = arm.runtime_counts();  // starts a runtime, which is no part of loading or a call
    const Stopwatch stopwatch;
    arm_trial_ = trial.enter(arm);
    samples_.load_ms = stopwatch.seconds() * 1e3;
    threads_ = arm.thread_ids();
    meter_ = std::make_unique<Meter>(events, threads_);
    watch_ = std::make_unique<DisturbanceWatch>(threads_);
  }

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] Arm& arm() const { return *arm_; }
  [[nodiscard]] const std::vector<int>& threads() const { return threads_; }
  [[nodiscard]] bool divisible() const { return calls_ == 1 && arm_trial_->divisible(); }

  [[nodiscard]] double timed_seconds() const {
    return std::reduce(samples_.ns.begin(), samples_.ns.end()) * static_cast<double>(calls_) / 1e9;
  }

  // Faults the arm's pages in and finds the calls that fill a sample. Returns a sample's seconds.
  double warm_up(bool repeats_calls) {
    arm_trial_->rehearse();
    arm_trial_->cool_caches(false);
    double call = arm_trial_->time(-1, 1, *meter_);
    // The first call is always slow and any may be preempted, so short ones are measured again.
    for (int step = 0; repeats_calls && step < calibration_calls(call); ++step) {
      const int64_t calls = calls_to_fill_sample(call);
      call =
          std::min(call, arm_trial_->time(-2 - step, calls, *meter_) / static_cast<double>(calls));
    }
    if (repeats_calls) calls_ = calls_to_fill_sample(call);
    meter_->take();
    if (Profile* profile = arm_trial_->profile()) profile->clear();
    return call * static_cast<double>(calls_);
  }

  // A sample is the plain sum of its parts. Trimming or weighting them would bias the ratio of
  // arms that differ in some parts only; a preempted part is left to the median over the rounds.
  void sample(int round, Part part) {
    const bool divided = part.count > 1;
    arm_trial_->cool_caches(divided);
    const RuntimeCounts before = arm_->runtime_counts();
    watch_->start();
    const double seconds = divided ? arm_trial_->time_part(round, part, *meter_)
                                   : arm_trial_->time(round, calls_, *meter_);
    std::vector<std::string> disturbances = watch_->stop();
    const RuntimeCounts after = arm_->runtime_counts();
    if (after.collections != before.collections) disturbances.emplace_back("collection");
    if (after.compilations != before.compilations) disturbances.emplace_back("compilation");
    for (const std::string& disturbance : disturbances) {
      std::vector<int>& rounds = samples_.disturbed[disturbance];
      if (rounds.empty() || rounds.back() != round) rounds.push_back(round);
    }
    if (part.index == 0) samples_.ns.push_back(0);
    samples_.ns.back() += seconds * 1e9 / static_cast<double>(calls_);
    if (part.index == part.count - 1) meter_->end_sample(calls_);
  }

  ArmSamples finish() {
    const auto calls = static_cast<double>(calls_ * std::ssize(samples_.ns));
    samples_.work = arm_trial_->work();
    samples_.path = arm_trial_->path();
    Readings readings = meter_->take();
    samples_.counters = std::move(readings.per_call);
    samples_.counter_times = std::move(readings.times);
    if (const Profile* profile = arm_trial_->profile())
      samples_.profile = profile_ns(*profile, calls);
    std::ranges::sort(op_times_, {}, [](const std::vector<OpTime>& call) {
      return std::transform_reduce(call.begin(), call.end(), 0.0, std::plus(),
                                   std::mem_fn(&OpTime::ns));
    });
    if (!op_times_.empty()) samples_.ops = op_times_[op_times_.size() / 2];  // the median call
    return std::move(samples_);
  }

  void time_ops(int round) {
    arm_trial_->cool_caches(false);
    op_times_.push_back(arm_trial_->time_ops(round));
  }

  // After `finish`, whose result it adds to.
  void check(ArmSamples& samples) {
    const Stopwatch stopwatch;
    samples.unchecked = arm_trial_->check();
    samples.check_ms = stopwatch.seconds() * 1e3;
    const int process = arm_->process();
    samples.huge_pages = huge_page_share(process, process != getpid());
    if (!host_topology().nodes.empty())
      samples.node_shares =
          node_shares(read_system_file("/proc/" + std::to_string(process) + "/numa_maps"));
  }

 private:
  int index_;
  Arm* arm_;
  std::vector<int> threads_;
  std::unique_ptr<ArmTrial> arm_trial_;
  std::unique_ptr<Meter> meter_;
  std::unique_ptr<DisturbanceWatch> watch_;
  int64_t calls_ = 1;
  ArmSamples samples_;
  std::vector<std::vector<OpTime>> op_times_;  // by call
};

// Gives the arms of a cell their turns. Only the arm whose turn it is has its threads awake.
class Interleaver {
 public:
  Interleaver(Trial& trial, std::span<Arm* const> arms, const Sampling& sampling)
      : random_(sampling.seed), on_arm_(sampling.on_arm) {
    std::vector<int> present;
    for (int i = 0; i < std::ssize(arms); ++i) {
      if (arms[i] != nullptr) present.push_back(i);
    }
    random_.shuffle(present);
    for (const int index : present) {
      on_arm_(index);
      arms_.push_back(std::make_unique<SampledArm>(index, *arms[index], trial, sampling.events));
      require_float_control(std::array{FloatControl::current()});
      arms[index]->park();
    }
  }

  [[nodiscard]] const auto& arms() const { return arms_; }

  // Each random order is followed by its reverse. Of any two arms each then goes first equally
  // often, and a steady drift favours neither.
  template <class Body>
  void take_turns(const Body& body) {
    if (turns_++ % 2 == 0) {
      random_.shuffle(arms_);
    } else {
      std::ranges::reverse(arms_);
    }
    for (const auto& each : arms_) {
      hand_over_to(*each);
      body(*each);
      require_float_control(each->arm().float_controls());
    }
  }

  void park() {
    if (awake_ != nullptr) std::exchange(awake_, nullptr)->arm().park();
    on_arm_(-1);
  }

 private:
  void require_float_control(std::span<const FloatControl> states) const {
    for (const FloatControl& state : states) {
      if (const std::string change = state.change_from(float_control_); !change.empty())
        throw ArmFault(change);
    }
  }

  // Arms on the same threads hand them over awake.
  void hand_over_to(const SampledArm& next) {
    const bool same_threads = awake_ != nullptr && awake_->threads() == next.threads();
    if (!same_threads) park();
    awake_ = &next;
    on_arm_(next.index());
    if (!same_threads) next.arm().wake();
  }

  FloatControl float_control_ = FloatControl::current();
  Random random_;
  void (*on_arm_)(int);
  std::vector<std::unique_ptr<SampledArm>> arms_;
  const SampledArm* awake_ = nullptr;
  int turns_ = 1;  // the warm-up comes before the pairs of orders
};

// Warms the arms up. Returns the rounds, and the parts of each call.
std::pair<int, int> plan_rounds(Interleaver& interleaver, Trial& trial, double seconds_per_arm) {
  double round_seconds = 0;
  double quickest = INFINITY;
  bool divisible = true;
  interleaver.take_turns([&](SampledArm& each) {
    const double seconds = each.warm_up(trial.repeats_calls());
    round_seconds += seconds;
    quickest = std::min(quickest, seconds);
    divisible = divisible && each.divisible();
  });
  if (trial.fixed_rounds() > 0) return {trial.fixed_rounds(), 1};
  const double allowance = seconds_per_arm * static_cast<double>(interleaver.arms().size());
  const int rounds = rounds_within(allowance, round_seconds);
  if (!divisible || parts_per_call(rounds, quickest, 0) == 1) return {rounds, 1};
  interleaver.park();
  return {rounds, parts_per_call(rounds, quickest, trial.eviction_seconds())};
}

}  // namespace

int calibration_calls(double call_seconds) {
  return static_cast<int>(std::min(kCalibrationSeconds / call_seconds, 3.0));
}

int rounds_within(double seconds, double round_seconds) {
  return static_cast<int>(std::clamp<double>(seconds / round_seconds, kFewestRounds, kMostRounds));
}

int parts_per_call(int rounds, double call_seconds, double eviction_seconds) {
  if (rounds >= kMostRounds) return 1;
  const double shortest = std::max(kShortestPartSeconds, kEvictionsPerPart * eviction_seconds);
  const int wanted = (kPartsPerPass + rounds - 1) / rounds;
  return static_cast<int>(std::clamp<double>(call_seconds / shortest, 1, wanted));
}

std::vector<ArmSamples> sample_paired(Trial& trial, std::span<Arm* const> arms,
                                      const Sampling& sampling) {
  Interleaver interleaver(trial, arms, sampling);
  int rounds = 0;
  int parts = 0;
  std::tie(rounds, parts) = plan_rounds(interleaver, trial, sampling.seconds_per_arm);
  const Stopwatch stopwatch;
  const auto wants_another_lap = [&](int done) {
    const double allowance =
        sampling.seconds_per_arm * static_cast<double>(interleaver.arms().size());
    return trial.fixed_rounds() > 0 && done < kMostLaps * rounds &&
           stopwatch.seconds() < allowance / 2 &&
           std::ranges::any_of(
               interleaver.arms(),
               [](const auto& each) { return each->timed_seconds() < kLeastDecodeSeconds; });
  };
  for (int round = 0; round == 0 || round % rounds != 0 || wants_another_lap(round); ++round) {
    for (Part part{0, parts}; part.index < parts; ++part.index) {
      interleaver.take_turns([&](SampledArm& each) { each.sample(round, part); });
    }
  }
  const int profiled_rounds = trial.fixed_rounds() > 0 ? rounds : kFewestRounds;
  for (int round = 0; !sampling.profiled.empty() && round < profiled_rounds; ++round) {
    interleaver.take_turns([&](SampledArm& each) {
      if (sampling.profiled.contains(each.index())) each.time_ops(round);
    });
  }
  interleaver.park();

  std::vector<ArmSamples> samples(arms.size());
  for (const auto& each : interleaver.arms()) samples[each->index()] = each->finish();
  interleaver.take_turns([&](SampledArm& each) {
    if (!sampling.spared_the_check.contains(each.index())) each.check(samples[each.index()]);
  });
  interleaver.park();
  return samples;
}

}  // namespace tb
