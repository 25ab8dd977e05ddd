// tierbench roofline: this machine's roofs.
#include "judge/roofline.h"

#include <fmt/format.h>

#include <memory>
#include <set>

#include "cli/commands.h"
#include "levels/roofs.h"
#include "machine/cpu_lock.h"
#include "measure/cross_check.h"
#include "records/run_json.h"
#include "scenario/scenario.h"
#include "support/json_text.h"

namespace tb {

TB_JSON_WRITER(LikwidComparison, threads, gb_s, likwid_gb_s, ratio)
TB_JSON_WRITER(CrossCheck, kernel, comparisons, reason)

}  // namespace tb

namespace tb::cli {
namespace {

struct RooflineOptions {
  std::vector<std::string> threads;
  int passes = 3;
  bool no_likwid = false;
  bool json = false;
};

int parse_thread_count(const std::string& typed) {
  const Topology& topology = host_topology();
  const int threads = parse_threads(typed);
  if (threads == kAllThreads) return all_threads(topology, Placement::kSpread);
  const auto most = std::ssize(placement_order(topology, Placement::kSpread));
  if (threads <= most) return threads;
  throw InputError(
      fmt::format("--threads: '{}' is neither 'all' nor a count from 1 to {}", typed, most));
}

std::vector<Team> teams_to_measure(const std::vector<std::string>& typed) {
  std::set<Team> teams;
  for (const std::string& count : typed) teams.insert({parse_thread_count(count)});
  if (typed.empty()) {
    const int all = parse_thread_count("all");
    for (int threads = 1; threads < all; threads += threads < 8 ? 1 : threads)
      teams.insert({threads});
    teams.insert({all});
  }
  return {teams.begin(), teams.end()};
}

std::string figure_text(double value, int decimals) {
  return value > 0 ? fmt::format("{:.{}f}", value, decimals) : "-";
}

void print_bandwidth(const Roofs& roofs, const std::vector<Team>& teams, size_t dram_bytes) {
  constexpr auto kRow = "{:>7}{:>9}{:>9}{:>9}{:>9}{:>12}\n";
  fmt::print("Read bandwidth in GB/s; the dram ring is {} MiB\n", dram_bytes >> 20);
  fmt::print(kRow, "Threads", "l1", "l2", "l3", "dram", "Clock, GHz");
  for (const Team& team : teams) {
    const auto in = [&](Regime regime) {
      return figure_text(bandwidth_roof(roofs, {.regime = regime, .threads = team.threads}), 1);
    };
    fmt::print(kRow, team.threads, in(Regime::kL1), in(Regime::kL2), in(Regime::kL3),
               in(Regime::kDram), figure_text(calibrated_ghz(roofs, {.threads = team.threads}), 2));
  }
}

void print_compute(const Roofs& roofs) {
  constexpr auto kRow = "{:<15}{:<14}{:>8}{:>11}{:>13}{:>9}{:>8}\n";
  fmt::print("\nCompute, on one core\n");
  fmt::print(kRow, "Tier", "Sequence", "GMAC/s", "One chain", "Cycles/step", "Latency", "Chains");
  for (const ComputeRoof& roof : roofs.compute) {
    fmt::print(kRow, roof.tier, roof.sequence, figure_text(roof.gmac_s, 1),
               figure_text(roof.chain_gmac_s, 1), figure_text(roof.step_cycles, 2),
               figure_text(roof.latency_cycles, 2), figure_text(roof.chains(), 0));
  }
  fmt::print("N independent chains reach N times \"One chain\", up to the roof.\n");
}

void print_cross_check(const CrossCheck& check) {
  constexpr auto kRow = "{:>7}{:>9}{:>9}{:>9}\n";
  if (!check.comparisons.empty()) {
    fmt::print("\nThe dram roof against likwid-bench's {}, in turn\n", check.kernel);
    fmt::print(kRow, "Threads", "Ours", "likwid", "Ratio");
  }
  for (const LikwidComparison& each : check.comparisons) {
    fmt::print(kRow, each.threads, figure_text(each.gb_s, 1), figure_text(each.likwid_gb_s, 1),
               figure_text(each.ratio, 2));
  }
  if (!check.reason.empty()) fmt::print("\nNot cross-checked: {}\n", check.reason);
}

int roofline(const RooflineOptions& options) {
  const std::vector<Team> teams = teams_to_measure(options.threads);
  hold_own_cpus();
  const size_t dram_bytes = measure_dram_bytes();
  Arena arena;
  std::vector<RoofSamples> passes(options.passes);
  for (RoofSamples& pass : passes) pass.roofs = measure_roofs(teams, dram_bytes, arena);
  const Roofs roofs = typical_roofs(passes);

  std::optional<CrossCheck> check;
  if (!options.no_likwid) {
    std::vector<int> counts = {teams.front().threads};
    if (teams.size() > 1) counts.push_back(teams.back().threads);
    check = cross_check_dram(counts, dram_bytes, options.passes, arena);
  }
  if (options.json) {
    Json json = roofs;
    json["dram_bytes"] = dram_bytes;
    json["likwid"] = check;
    fmt::print("{}", json_document(std::move(json)));
    return 0;
  }
  print_bandwidth(roofs, teams, dram_bytes);
  print_compute(roofs);
  if (check) print_cross_check(*check);
  return 0;
}

Action define_roofline(CLI::App& app) {
  const auto options = std::make_shared<RooflineOptions>();
  add_value(app, "--threads", options->threads, "LIST",
            "Thread counts or 'all' (default: 1 to 8, then doubling up to all)")
      ->delimiter(',');
  app.add_option("--passes", options->passes, "How often to measure; the median is printed")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_flag("--no-likwid", options->no_likwid, "Do not cross-check against likwid-bench");
  app.add_flag("--json", options->json, "Print JSON");
  return [=] { return roofline(*options); };
}

const Registration kRooflineCommand({"roofline",
                                     "Measure this machine's bandwidth and compute roofs", 70,
                                     define_roofline});

}  // namespace
}  // namespace tb::cli
