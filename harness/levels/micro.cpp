#include "levels/micro.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "arms/variant/variant_arm.h"
#include "levels/kernel_level.h"
#include "levels/regimes.h"
#include "levels/roofs.h"
#include "machine/events.h"
#include "proof/proof.h"

namespace tb {
namespace {

// The same data every time, so that two outputs can be compared.
constexpr uint64_t kMicroSeed = 1;

// One benchmark's buffers, on a pinned thread.
class MicroFixture {
 public:
  MicroFixture(const Variant& variant, const Workload& workload, const TrialSetting& setting,
               const std::vector<std::string>& events, Arena& arena)
      : resources_(binding_of({}), arena),
        arm_(make_variant_arm({variant}, resources_)),
        ring_(workload, setting, arena),
        calls_(*arm_, ring_),
        meter_(events, arm_->thread_ids()) {}

  void time(benchmark::State& state) {
    calls_.set_up(0, state.max_iterations);
    meter_.start();
    for ([[maybe_unused]] auto iteration : state) calls_.call();
    meter_.stop();
    meter_.end_sample(state.iterations());
    calls_.check();
    count_other_groups(std::max<int64_t>(state.iterations() / 10, 1));

    const Work work = calls_.work();
    state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(work.bytes));
    state.counters["macs_per_second"] = {work.macs, benchmark::Counter::kIsIterationInvariantRate};
    for (const auto& [event, count] : meter_.take().per_call) state.counters[event] = count;
  }

 private:
  // The events that had no room on the PMU get rounds of their own, outside the timing.
  void count_other_groups(int64_t calls) {
    for (size_t group = 1; group < meter_.group_count(); ++group) {
      calls_.set_up(0, calls);
      meter_.start();
      for (int64_t call = 0; call < calls; ++call) calls_.call();
      meter_.stop();
      meter_.end_sample(calls);
    }
  }

  CellResources resources_;
  std::unique_ptr<Arm> arm_;
  MatrixRing ring_;
  KernelCalls calls_;
  Meter meter_;
};

// Proves a variant and makes a benchmark's buffers only when its turn comes.
class MicroSuite {
 public:
  explicit MicroSuite(const MicroOptions& options) : options_(options), events_(usual_events()) {
    std::ranges::copy(options.events, std::back_inserter(events_));
  }
  ~MicroSuite() { benchmark::ClearRegisteredBenchmarks(); }
  MicroSuite(const MicroSuite&) = delete;
  MicroSuite& operator=(const MicroSuite&) = delete;

  void add(const Variant& variant, Phase phase, Regime regime) {
    const CacheSizes& caches = binding_of({}).shares;
    const Workload workload{
        .phase = phase,
        .format = std::string(variant.format->name),
        .regime = regime,
        .tokens = phase == Phase::kDecode ? 1 : options_.tokens,
        .shape = KernelShape{options_.k, kernel_rows(*variant.format, options_.k, regime, caches)}};
    if (workload.kernel().rows == 0 ||
        (regime == Regime::kL3 && resident_bytes(regime, caches) == 0))
      return;
    const std::string name = fmt::format("{}/{}/{}", variant.id, name_of(phase), name_of(regime));
    benchmark::RegisterBenchmark(name.c_str(), [this, &variant, name, workload](auto& state) {
      const std::string& failure = failure_of(variant);
      if (!failure.empty()) return state.SkipWithError(failure.c_str());
      state.SetLabel(label(workload));
      try {
        fixture_for(name, variant, workload).time(state);
      } catch (const ArmFault& fault) {
        state.SkipWithError((failures_[variant.id] = fault.what()).c_str());
      }
    });
  }

  // Puts into the output's context which events are missing, and why.
  void explain_counters() const {
    const ThreadPool pinned(binding_of({}).cpus);
    std::map<std::string, std::string> events_by_reason;
    for (const std::string& event : events_) {
      std::string& events = events_by_reason[why_uncountable(event, pinned.thread_ids())];
      events += (events.empty() ? "" : ", ") + event;
    }
    for (const auto& [reason, events] : events_by_reason) {
      if (!reason.empty()) benchmark::AddCustomContext("no " + events, reason);
    }
  }

  [[nodiscard]] bool all_proved() const {
    return std::ranges::all_of(failures_, [](const auto& each) { return each.second.empty(); });
  }

 private:
  const std::string& failure_of(const Variant& variant) {
    const auto [entry, is_new] = failures_.try_emplace(variant.id);
    if (is_new) {
      const Proof proof = prove_all({variant}, kMicroSeed, {}).front();
      if (proof.status != ProofStatus::kPass) entry->second = "failed its proof: " + proof.reason;
    }
    return entry->second;
  }

  // Google Benchmark calls a benchmark several times, so the last one's buffers are kept.
  MicroFixture& fixture_for(const std::string& name, const Variant& variant,
                            const Workload& workload) {
    if (name == loaded_) return *fixture_;
    fixture_.reset();
    arena_.reset();
    if (workload.regime == Regime::kDram && setting_.dram_bytes == 0)
      setting_.dram_bytes = measure_dram_bytes();
    loaded_ = name;
    return fixture_.emplace(variant, workload, setting_, events_, arena_);
  }

  MicroOptions options_;
  std::vector<std::string> events_;
  std::map<std::string, std::string> failures_;  // by variant; empty for one that passed
  TrialSetting setting_{.seed = kMicroSeed};
  Arena arena_;
  std::string loaded_;
  std::optional<MicroFixture> fixture_;
};

void take_benchmark_flags(std::vector<std::string> flags) {
  static std::string program = "tierbench micro";  // Google Benchmark keeps the pointer
  std::vector<char*> argv = {program.data()};
  std::ranges::transform(flags, std::back_inserter(argv), [](auto& flag) { return flag.data(); });
  auto argc = static_cast<int>(argv.size());
  // Left to itself it answers a bad value with its usage and status 0.
  static bool parsing = false;
  std::atexit([] {
    if (!parsing) return;
    std::fputs("tierbench: a --benchmark_ flag has a bad value; see `tierbench micro --help`\n",
               stderr);
    _exit(2);
  });
  parsing = true;
  benchmark::Initialize(&argc, argv.data());
  parsing = false;
  if (argc > 1) {
    throw InputError(
        fmt::format("unknown flag or bad value '{}'; see `tierbench micro --help`", argv[1]));
  }
}

}  // namespace

bool run_micro(const std::vector<Variant>& variants, const MicroOptions& options) {
  take_benchmark_flags(options.flags);
  benchmark::ClearRegisteredBenchmarks();
  MicroSuite suite(options);
  for (const Variant& variant : variants) {
    if (variant.kernel == nullptr) continue;
    if (!variant.format->holds(options.k) || !variant.activations->holds(options.k)) continue;
    for (const Phase phase : all_values<Phase>()) {
      for (const Regime regime : {Regime::kL1, Regime::kL2, Regime::kL3, Regime::kDram})
        suite.add(variant, phase, regime);
    }
  }
  suite.explain_counters();
  if (benchmark::RunSpecifiedBenchmarks() == 0) {
    throw InputError(fmt::format(
        "no benchmark with K = {} matches; `tierbench micro --benchmark_list_tests` lists them",
        options.k));
  }
  return suite.all_proved();
}

}  // namespace tb
