#include "judge/roofline.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

#include "judge/counter_results.h"
#include "judge/op_profile.h"
#include "measure/statistics.h"

namespace tb {
namespace {

auto identity_of(const BandwidthRoof& roof) { return std::tie(roof.regime, roof.team); }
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

template <class Value>
double median_over(std::span<const ArmSamples* const> samples, Value value) {
  std::vector<double> values;
  for (const ArmSamples* pass : samples) values.push_back(value(*pass));
  return median(std::move(values));
}

// Of each key, over the passes that have it.
template <class Figures>
Figures median_figures(std::span<const ArmSamples* const> samples, Figures ArmSamples::* figures) {
  std::map<typename Figures::key_type, std::vector<double>> values;
  for (const ArmSamples* pass : samples) {
    for (const auto& [key, value] : pass->*figures) values[key].push_back(value);
  }
  Figures medians;
  for (auto& [key, each] : values) medians[key] = median(std::move(each));
  return medians;
}

void bind_roof(ArmResult& result, const Workload& workload, const ArmInfo& arm,
               const Roofs& roofs) {
  if (const BandwidthRoof roof = regime_roof(roofs, workload); roof.gb_s > 0) {
    result.roof = name_of(workload.regime);
    result.roof_fraction = result.gb_s / roof.gb_s;
    result.roof_exceeded = roof.exceeded;
  }
  if (const ComputeRoof* roof = compute_roof(roofs, arm)) {
    const double fraction = result.gmac_s / (roof->gmac_s * workload.threads);
    if (fraction > result.roof_fraction.value_or(0)) {
      result.roof = roof->tier + "/" + roof->sequence;
      result.roof_fraction = fraction;
      result.roof_exceeded = roof->exceeded;
    }
  }
}

// `reached` is the most that a kernel got of the roof's `figure`. The least measurement that holds
// is the nearest to the machine's usual state; the highest may be one lucky placement of threads.
template <class Roof>
void raise_if_exceeded(Roof& roof, double Roof::* figure, double reached,
                       std::vector<Roof> measurements) {
  if (reached <= roof.*figure) return;
  std::erase_if(measurements,
                [&](const Roof& each) { return identity_of(each) != identity_of(roof); });
  std::ranges::sort(measurements, {}, figure);
  for (const Roof& each : measurements) {
    if (roof.*figure < reached && each.*figure > roof.*figure) {
      roof = each;
    }
  }
  roof.exceeded = roof.*figure < reached;
}

// Those of the passes, and the DRAM roofs beside visits.
Roofs all_measurements(const Run& run) {
  Roofs all;
  for (const RoofSamples& pass : run.records.roofs) {
    std::ranges::copy(pass.roofs.bandwidth, std::back_inserter(all.bandwidth));
    std::ranges::copy(pass.roofs.compute, std::back_inserter(all.compute));
  }
  for (const Visit& visit : run.records.visits) {
    const Workload& w = run.plan.cells[visit.cell].workload;
    if (visit.dram_gb_s > 0) all.bandwidth.push_back({Regime::kDram, w.team(), visit.dram_gb_s});
  }
  return all;
}

}  // namespace

const ComputeRoof* compute_roof(const Roofs& roofs, const ArmInfo& arm) {
  const auto fit = [&](const ComputeRoof& roof) {
    const bool same_tier = roof.tier == arm.tier;
    const bool named = roof.sequence == arm.roof;
    return std::tuple(named || !roof.sequence.ends_with("lookup"), same_tier, named, roof.gmac_s);
  };
  return roofs.compute.empty() ? nullptr : &*std::ranges::max_element(roofs.compute, {}, fit);
}

Roofs typical_roofs(std::span<const RoofSamples> passes) {
  if (passes.empty()) return {};
  return {median_roofs(passes, &Roofs::bandwidth, {&BandwidthRoof::gb_s}),
          median_roofs(passes, &Roofs::compute,
                       {&ComputeRoof::gmac_s, &ComputeRoof::chain_gmac_s, &ComputeRoof::step_cycles,
                        &ComputeRoof::latency_cycles}),
          median_roofs(passes, &Roofs::clocks, {&ClockRate::ghz})};
}

Roofs roofs_of_run(const Evidence& evidence) {
  const Run& run = evidence.run();
  Roofs roofs = typical_roofs(run.records.roofs);
  // The most that any arm reached under each roof, in two passes or more.
  std::map<std::tuple<Regime, Team>, double> peak_gb_s;
  std::map<const ComputeRoof*, double> peak_gmac_s;  // of one core
  for (int cell = 0; cell < std::ssize(run.plan.cells); ++cell) {
    const Cell& planned = run.plan.cells[cell];
    const Workload& w = planned.workload;
    for (int index = 0; index < std::ssize(planned.arms); ++index) {
      const std::string& id = planned.arms[index].id;
      const std::vector<const ArmSamples*> samples = evidence.samples(cell, index);
      // A wrong arm may have skipped work.
      if (samples.size() < 2 || w.op() != nullptr || !why_wrong(evidence, id).empty()) continue;
      const ArmResult result = arm_result(samples, w, run.arms.at(id), roofs);
      double& read = peak_gb_s[{w.regime, w.team()}];
      read = std::max(read, streaming_gb_s(result));
      double& multiplied = peak_gmac_s[compute_roof(roofs, run.arms.at(id))];
      multiplied = std::max(multiplied, result.gmac_s / w.threads);
    }
  }
  const Roofs all = all_measurements(run);
  for (BandwidthRoof& roof : roofs.bandwidth)
    raise_if_exceeded(roof, &BandwidthRoof::gb_s, peak_gb_s[identity_of(roof)], all.bandwidth);
  for (ComputeRoof& roof : roofs.compute)
    raise_if_exceeded(roof, &ComputeRoof::gmac_s, peak_gmac_s[&roof], all.compute);
  return roofs;
}

bool any_exceeded(const Roofs& roofs) {
  return std::ranges::any_of(roofs.bandwidth, &BandwidthRoof::exceeded) ||
         std::ranges::any_of(roofs.compute, &ComputeRoof::exceeded);
}

BandwidthRoof regime_roof(const Roofs& roofs, const Workload& workload) {
  if (workload.op() != nullptr) return {};  // its operands lie in several levels of the caches
  for (const BandwidthRoof& roof : roofs.bandwidth) {
    if (roof.regime == workload.regime && roof.team == workload.team()) return roof;
  }
  return {};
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
  if (workload.level() == Level::kModel) {
    result.tokens_per_second = static_cast<double>(workload.tokens_per_call()) * 1e9 / ns;
  }
  if (!samples.back()->path.empty()) result.path = samples.back()->path;
  const double plain = median_over(samples, [](const ArmSamples& s) { return s.work.plain_bytes; });
  if (plain > 0 && plain != bytes) result.packed_size = bytes / plain;
  result.ops = op_shares(samples);
  for (const ArmSamples* pass : samples) {
    if (pass->huge_pages) result.huge_pages = pass->huge_pages;
    if (!pass->node_shares.empty()) result.node_shares = pass->node_shares;
  }
  const double total = profile_share(result, {});
  for (auto& [key, time] : result.profile) time /= total;
  bind_roof(result, workload, arm, roofs);
  result.derived = derive_figures(result, samples, workload, calibrated_ghz(roofs, workload));
  result.disturbed = disturbed_shares(samples);
  return result;
}

double streaming_gb_s(const ArmResult& result) {
  const double share = profile_share(result, {"multiply"}) + profile_share(result, {"plain"}) +
                       profile_share(result, {name_of(Operation::kAttention)});
  return result.gb_s / (share > 0 ? share : 1);
}

bool is_above_a_roof(const ArmResult& result, const Workload& workload, const Roofs& roofs) {
  const double gb_s = bandwidth_roof(roofs, workload);
  return result.roof_fraction > 1 || (gb_s > 0 && streaming_gb_s(result) > gb_s);
}

double profile_share(const ArmResult& result, const ProfileKey& part) {
  const auto fits = [](const std::string& wanted, const std::string& field) {
    return wanted.empty() || wanted == field;
  };
  double share = 0;
  for (const auto& [key, value] : result.profile) {
    if (fits(part.step, key.step) && fits(part.format, key.format) && fits(part.role, key.role))
      share += value;
  }
  return share;
}

}  // namespace tb
