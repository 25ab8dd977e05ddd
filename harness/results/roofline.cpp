#include "results/roofline.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "measure/statistics.h"
#include "results/counter_results.h"

namespace tb {
namespace {

auto identity_of(const BandwidthRoof& roof) {
  return std::tie(roof.regime, roof.threads, roof.placement);
}
auto identity_of(const ComputeRoof& roof) { return std::tie(roof.tier, roof.sequence); }
auto identity_of(const ClockRate& clock) { return std::tie(clock.threads, clock.placement); }

template <class Roof>
std::vector<Roof> median_roofs(std::span<const RoofSamples> passes, std::vector<Roof> Roofs::* list,
                               std::initializer_list<double Roof::*> figures) {
  std::vector<Roof> roofs = passes.front().roofs.*list;
  for (Roof& roof : roofs) {
    for (const auto figure : figures) {
      std::vector<double> values;
      for (const RoofSamples& pass : passes) {
        for (const Roof& each : pass.roofs.*list) {
          if (identity_of(each) == identity_of(roof)) values.push_back(each.*figure);
        }
      }
      roof.*figure = median(std::move(values));
    }
  }
  return roofs;
}

// The arm's own sequence; else its tier's highest; else, for plain C++, the machine's highest.
// Lookups multiply nothing, so they bound only a kernel that names them.
const ComputeRoof* compute_roof(const Roofs& roofs, const ArmInfo& arm) {
  const auto fit = [&](const ComputeRoof& roof) {
    const bool same_tier = roof.tier == arm.tier;
    const bool named = roof.sequence == arm.roof;
    return std::tuple(named || !roof.sequence.ends_with("lookup"), same_tier, named, roof.gmac_s);
  };
  return roofs.compute.empty() ? nullptr : &*std::ranges::max_element(roofs.compute, {}, fit);
}

template <class Value>
double median_over(std::span<const ArmSamples* const> samples, Value value) {
  std::vector<double> values;
  for (const ArmSamples* pass : samples) values.push_back(value(*pass));
  return median(std::move(values));
}

using Figures = std::map<std::string, double>;

// Of each key, over the passes that have it.
Figures median_figures(std::span<const ArmSamples* const> samples, Figures ArmSamples::* figures) {
  std::map<std::string, std::vector<double>> values;
  for (const ArmSamples* pass : samples) {
    for (const auto& [key, value] : pass->*figures) values[key].push_back(value);
  }
  Figures medians;
  for (auto& [key, each] : values) medians[key] = median(std::move(each));
  return medians;
}

void bind_roof(ArmResult& result, const Workload& workload, const ArmInfo& arm,
               const Roofs& roofs) {
  if (const double gb_s = bandwidth_roof(roofs, workload); gb_s > 0) {
    result.roof = name_of(workload.regime);
    result.roof_fraction = result.gb_s / gb_s;
  }
  if (const ComputeRoof* roof = compute_roof(roofs, arm)) {
    const double fraction = result.gmac_s / (roof->gmac_s * workload.threads);
    if (fraction > result.roof_fraction.value_or(0)) {
      result.roof = roof->tier + "/" + roof->sequence;
      result.roof_fraction = fraction;
    }
  }
}

}  // namespace

Roofs typical_roofs(std::span<const RoofSamples> passes) {
  if (passes.empty()) return {};
  return {median_roofs(passes, &Roofs::bandwidth, {&BandwidthRoof::gb_s}),
          median_roofs(passes, &Roofs::compute,
                       {&ComputeRoof::gmac_s, &ComputeRoof::chain_gmac_s, &ComputeRoof::step_cycles,
                        &ComputeRoof::latency_cycles}),
          median_roofs(passes, &Roofs::clocks, {&ClockRate::ghz})};
}

double bandwidth_roof(const Roofs& roofs, const Workload& workload) {
  for (const BandwidthRoof& roof : roofs.bandwidth) {
    if (identity_of(roof) == std::tie(workload.regime, workload.threads, workload.placement))
      return roof.gb_s;
  }
  return 0;
}

double calibrated_ghz(const Roofs& roofs, const Workload& workload) {
  for (const ClockRate& clock : roofs.clocks) {
    if (identity_of(clock) == std::tie(workload.threads, workload.placement)) return clock.ghz;
  }
  return 0;
}

ArmResult arm_result(std::span<const ArmSamples* const> samples, const Workload& workload,
                     const ArmInfo& arm, const Roofs& roofs) {
  const double ns = median_over(samples, [](const ArmSamples& s) { return median(s.ns); });
  const double macs = median_over(samples, [](const ArmSamples& s) { return s.work.macs; });
  const double bytes = median_over(samples, [](const ArmSamples& s) { return s.work.bytes; });
  ArmResult result{
      .ns = ns,
      .gmac_s = macs / ns,
      .gb_s = bytes / ns,
      .intensity = macs / bytes,
      .load_ms = median_over(samples, [](const ArmSamples& s) { return s.load_ms; }),
      .counters = median_figures(samples, &ArmSamples::counters),
      .profile = median_figures(samples, &ArmSamples::profile),
  };
  if (workload.level == Level::kModel) {
    result.tokens_per_second = static_cast<double>(workload.tokens_per_call()) * 1e9 / ns;
  }
  if (!samples.back()->path.empty()) result.path = samples.back()->path;
  const double total = profile_share(result, "");
  for (auto& [key, time] : result.profile) time /= total;
  bind_roof(result, workload, arm, roofs);
  result.derived = derive_figures(result, samples, workload, calibrated_ghz(roofs, workload));
  result.disturbed = disturbed_shares(samples);
  return result;
}

double profile_share(const ArmResult& result, std::string_view part) {
  double share = 0;
  for (const auto& [key, value] : result.profile) {
    if (key.find(part) != std::string::npos) share += value;
  }
  return share;
}

}  // namespace tb
