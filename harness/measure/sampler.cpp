#include "measure/sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/random.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

std::map<std::string, double> profile_ns(const Profile& profile, double calls) {
  std::map<std::string, double> ns;
  const auto add = [&](const std::string& key, double seconds) {
    if (seconds > 0) ns[key] += seconds * 1e9 / calls;
  };
  for (size_t i = 0; i < kOperationCount; ++i) {
    add(std::string(to_string(static_cast<Operation>(i))), profile.operations[i]);
  }
  for (const ProductTime& product : profile.products) {
    const std::string what = fmt::format("/{}/{}", product.format->name, to_string(product.role));
    if (product.plain_code) {
      add("plain" + what, product.total());
    } else {
      add("quantize" + what, product.quantize);
      add("prepare" + what, product.prepare);
      add("multiply" + what, product.multiply);
    }
  }
  return ns;
}

class Entrant {
 public:
  Entrant(int index, Arm& arm, Trial& trial, const std::vector<std::string>& events)
      : index_(index), arm_(&arm) {
    const Stopwatch stopwatch;
    contender_ = trial.enter(arm);
    samples_.load_ms = stopwatch.seconds() * 1e3;
    threads_ = arm.thread_ids();
    meter_ = std::make_unique<Meter>(events, threads_);
  }

  [[nodiscard]] int index() const { return index_; }

  // Arms on the same threads hand them over awake.
  void yield_to(const Entrant& next) {
    if (threads_ != next.threads_) arm_->park();
  }

  // Faults the arm's pages in and finds the calls that fill a sample. Returns a sample's seconds.
  double warm_up(bool repeats_calls) {
    double seconds = contender_->time(0, 1, *meter_);
    // The first call is always slow, so a short one is measured again.
    for (int step = 0; repeats_calls && step < 3 && seconds < 20 * kSampleSeconds; ++step) {
      const double call = seconds / static_cast<double>(calls_);
      calls_ = std::max(std::lround(kSampleSeconds / call), 1L);
      seconds = contender_->time(0, calls_, *meter_);
    }
    meter_->take();
    if (Profile* profile = contender_->profile()) profile->clear();
    return seconds;
  }

  void sample(int round) {
    samples_.ns.push_back(contender_->time(round, calls_, *meter_) * 1e9 /
                          static_cast<double>(calls_));
    meter_->end_sample(calls_);
  }

  ArmSamples finish() {
    const auto calls = static_cast<double>(calls_ * std::ssize(samples_.ns));
    samples_.work = contender_->work();
    samples_.path = contender_->path();
    Readings readings = meter_->take();
    samples_.counters = std::move(readings.per_call);
    samples_.counter_times = std::move(readings.times);
    if (const Profile* profile = contender_->profile())
      samples_.profile = profile_ns(*profile, calls);
    return std::move(samples_);
  }

 private:
  int index_;
  Arm* arm_;
  std::vector<int> threads_;
  std::unique_ptr<Contender> contender_;
  std::unique_ptr<Meter> meter_;
  int64_t calls_ = 1;
  ArmSamples samples_;
};

}  // namespace

int rounds_within(double seconds, double round_seconds) {
  return static_cast<int>(std::clamp<double>(seconds / round_seconds, kFewestRounds, kMostRounds));
}

std::vector<ArmSamples> sample_paired(Trial& trial, std::span<Arm* const> arms,
                                      const Sampling& sampling) {
  Random random(sampling.seed);
  std::vector<int> present;
  for (int i = 0; i < std::ssize(arms); ++i) {
    if (arms[i] != nullptr) present.push_back(i);
  }
  random.shuffle(present);

  std::vector<std::unique_ptr<Entrant>> entrants;
  for (const int index : present) {
    sampling.on_arm(index);
    entrants.push_back(std::make_unique<Entrant>(index, *arms[index], trial, sampling.events));
    arms[index]->park();
  }

  Entrant* running = nullptr;
  const auto each_in_random_order = [&](auto body) {
    random.shuffle(entrants);
    for (const auto& entrant : entrants) {
      if (running != nullptr) running->yield_to(*entrant);
      running = entrant.get();
      sampling.on_arm(entrant->index());
      body(*entrant);
    }
  };

  double round_seconds = 0;
  each_in_random_order(
      [&](Entrant& each) { round_seconds += each.warm_up(trial.repeats_calls()); });
  const double allowance = sampling.seconds_per_arm * static_cast<double>(entrants.size());
  const int rounds =
      trial.fixed_rounds() > 0 ? trial.fixed_rounds() : rounds_within(allowance, round_seconds);
  for (int round = 0; round < rounds; ++round) {
    each_in_random_order([&](Entrant& each) { each.sample(round); });
  }
  sampling.on_arm(-1);

  std::vector<ArmSamples> samples(arms.size());
  for (const auto& entrant : entrants) samples[entrant->index()] = entrant->finish();
  return samples;
}

}  // namespace tb
