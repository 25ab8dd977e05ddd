#include "judge/coverage.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "judge/figures.h"
#include "judge/retirement.h"
#include "judge/roofline.h"
#include "judge/traces.h"

namespace tb {
namespace {

// Packed weights that grow by less are not worth a sentence.
constexpr double kNotableGrowth = 1.02;

using Notes = std::vector<CoverageNote>;
using enum CoverageNote::Kind;

// One arm of a cell that has a ratio.
struct TimedArm {
  const CellVerdict& cell;
  const Comparison& comparison;
  const std::string& id;
  int place;
  const ArmResult& result;
};

// "81%", or "78% to 95%".
template <class Value, class Write>
std::string range_of(const std::set<Value>& values, Write write) {
  const std::string least = write(*values.begin());
  const std::string most = write(*values.rbegin());
  return least == most ? most : least + " to " + most;
}

std::string share_range(const std::set<double>& shares) {
  return range_of(shares, [](double share) {
    return share < 0.01 ? std::string("under 1%") : percent_figure(share);
  });
}

void note_changed_shares(Notes& notes, const Run& run, std::span<const TimedArm> arms) {
  // By what the sentence says, then by the kind of product.
  std::map<std::string, std::map<std::string, std::set<double>>> shares;
  std::set<std::string> unknown;
  const auto at_model = [](const TimedArm& arm) {
    return arm.cell.workload.level() == Level::kModel;
  };
  if (std::ranges::none_of(arms, at_model)) unknown.insert("No model was timed");
  for (const auto& [cell, comparison, id, place, result] : arms) {
    const Workload& w = cell.workload;
    if (w.level() != Level::kModel || !cell.headline() || cell.has_flag("same_code")) continue;
    const ArmInfo& baseline = run.arms.at(cell.baseline);
    const ArmInfo& candidate = run.arms.at(cell.candidate);
    if (baseline.is_whole_build() && cell.replaced_share) {
      shares["In " + w.model().model + ", this share of the baseline's time is in changed code"]
            [w.phase == Phase::kDecode ? "decode" : "prefill"]
                .insert(*cell.replaced_share);
    } else if (baseline.own_engine && candidate.own_engine) {
      unknown.insert(cell.candidate_result->ops.empty()  ? "The builds were not profiled"
                     : cell.baseline_result->ops.empty() ? "The baseline was not profiled"
                                                         : "No changed op was timed alone");
    } else if (cell.replaced_share) {
      const bool grouping =
          baseline.variant == candidate.variant && baseline.by_token != candidate.by_token;
      auto& own =
          shares["In " + w.model().model + ", the arms change this share of the baseline's time"];
      own[w.format + (grouping ? " expert products" : " products")].insert(
          grouping ? profile_share(*cell.baseline_result,
                                   {.format = w.format, .role = name_of(Role::kFeedForward)})
                   : *cell.replaced_share);
    } else if (!result.profile.empty()) {
      auto& own = shares["In " + w.model().model +
                         ", the arms are different engines; the claim's format has this share of "
                         "the time in tierbench's"];
      own[w.format + " products"].insert(profile_share(result, {.format = w.format}));
    }
  }
  for (const auto& [opening, by_product] : shares) {
    std::vector<std::string> parts;
    for (const auto& [product, values] : by_product)
      parts.push_back(product + " " + share_range(values));
    notes.push_back({kChangedShare, fmt::format("{}: {}", opening, fmt::join(parts, ", "))});
  }
  for (const std::string& cause : unknown)
    notes.push_back({kChangedShare,
                     cause + ", so the share of a model's time that the arms change is unknown"});
}

void note_plain_code(Notes& notes, std::span<const TimedArm> arms) {
  struct Plain {
    std::set<std::string> formats;
    std::set<std::string> arms;
    std::set<double> shares;
  };
  std::map<std::string, Plain> by_model;
  for (const TimedArm& arm : arms) {
    const double share = profile_share(arm.result, {"plain"});
    if (share == 0 || !arm.cell.headline() || arm.cell.workload.level() != Level::kModel) continue;
    Plain& plain = by_model[arm.cell.workload.model().model];
    plain.arms.insert(arm.id);
    plain.shares.insert(share);
    for (const auto& [key, time] : arm.result.profile) {
      if (key.step == "plain") plain.formats.insert(key.format);
    }
  }
  for (const auto& [model, plain] : by_model) {
    notes.push_back(
        {kPlainCode,
         fmt::format("In {}, {} ran on plain code, for want of a kernel: {} of the time of {}",
                     model, fmt::join(plain.formats, " and "), share_range(plain.shares),
                     some_of(plain.arms))});
  }
}

// An engine that requantizes does so to its weights, and has a note of its own.
void note_requantized_activations(Notes& notes, const Run& run, std::span<const TimedArm> arms) {
  std::set<std::string> names;
  for (const TimedArm& arm : arms) {
    const ArmInfo& info = run.arms.at(arm.id);
    if (info.exactness == Exactness::kRequantized && !info.own_engine)
      names.insert(arm.id + " to " + info.activations);
  }
  if (names.empty()) return;
  notes.push_back({kRequantized, "Activations are requantized, with coarser scales than ggml's: " +
                                     some_of(names)});
}

// The largest first. Cells beside the headline may be so small that their rows are padded, and a
// target has the size in its table.
void note_grown_weights(Notes& notes, const Verdicts& verdicts, std::span<const TimedArm> arms) {
  std::map<std::string, double> sizes;
  for (const TimedArm& arm : arms) {
    const double size = arm.result.packed_size.value_or(1);
    if (arm.cell.headline() && std::ranges::binary_search(verdicts.single_claims, arm.cell.claim) &&
        size >= kNotableGrowth)
      sizes[arm.id] = std::max(sizes[arm.id], size);
  }
  if (sizes.empty()) return;
  std::multimap<double, std::string, std::greater<>> by_size;
  for (const auto& [id, size] : sizes) by_size.emplace(size, id);
  std::vector<std::string> parts;
  for (const auto& [size, id] : by_size) parts.push_back(id + " " + ratio_figure(size) + "x");
  notes.push_back({kPackedSize, "Weights grow in packing: " + some_of(parts)});
}

void note_cuts(Notes& notes, std::span<const TimedArm> arms) {
  // By what was cut, and from how much.
  std::map<std::pair<std::string, std::string>, std::set<int64_t>> kept;
  for (const TimedArm& arm : arms) {
    const Workload& w = arm.cell.workload;
    if (const auto* pass = std::get_if<ModelShape>(&w.shape);
        pass && pass->layers < pass->whole_layers)
      kept[{pass->model + " as a slice of", fmt::format("{} layers", pass->whole_layers)}].insert(
          pass->layers);
    if (const auto* block = std::get_if<GemmShape>(&w.shape);
        block && block->rows < block->whole_rows)
      kept[{"gemm of " + block->model + " with", fmt::format("{} rows", block->whole_rows)}].insert(
          block->rows);
  }
  if (kept.empty()) return;
  std::vector<std::string> parts;
  for (const auto& [what, counts] : kept) {
    const std::string range = range_of(counts, [](int64_t count) { return std::to_string(count); });
    parts.push_back(fmt::format("{} {} of {}", what.first, range, what.second));
  }
  notes.push_back({kCut, fmt::format("Timed in part: {}", fmt::join(parts, "; "))});
}

// The share of the weights that would have to move to lie evenly on `nodes`.
double misplaced_share(const std::vector<double>& shares, const std::vector<int>& nodes) {
  double placed = 0;
  for (const int node : nodes) {
    if (node >= 0 && node < std::ssize(shares))
      placed += std::min(shares[node], 1 / static_cast<double>(nodes.size()));
  }
  return 1 - placed;
}

void note_memory(Notes& notes, const Run& run, std::span<const TimedArm> arms) {
  constexpr double kNotablyMisplaced = 0.15;
  std::map<std::vector<int>, std::set<std::string>> teams;  // by their nodes
  std::set<std::string> misplaced;
  std::set<double> shares;
  for (const TimedArm& arm : arms) {
    const std::vector<int>& nodes = run.plan.cells[arm.comparison.cell].nodes;
    if (nodes.empty()) continue;
    teams[nodes].insert(label(arm.cell.workload.team()));
    const double share = misplaced_share(arm.result.node_shares, nodes);
    if (arm.result.node_shares.empty() || share < kNotablyMisplaced) continue;
    misplaced.insert(arm.id + " at " + name_of(arm.cell.workload.level()));
    shares.insert(share);
  }
  for (const auto& [nodes, labels] : teams) {
    notes.push_back({kMemory, fmt::format("Weights were {} {} for {}",
                                          nodes.size() > 1 ? "interleaved on nodes" : "put on node",
                                          fmt::join(nodes, ", "), fmt::join(labels, "; "))});
  }
  if (misplaced.empty()) return;
  notes.push_back({kMemory, fmt::format("But {} of the memory lay on other nodes: {}",
                                        share_range(shares), some_of(misplaced))});
}

void note_missing_checks(Notes& notes, const Evidence& evidence, std::span<const TimedArm> arms) {
  const Run& run = evidence.run();
  std::map<std::string, std::set<std::string>> subjects;  // by what is said of them
  bool any_checked = false;
  for (const TimedArm& arm : arms) any_checked = any_checked || arm.cell.checked;
  for (const auto& [cell, comparison, id, place, result] : arms) {
    bool checked = false;
    for (const ArmSamples* pass : evidence.samples(comparison.cell, place)) {
      checked = checked || pass->check_ms > 0;
      for (const std::string& products : pass->unchecked)
        subjects["The output check left out " + products].insert(id);
    }
    if (any_checked && !checked)
      subjects["Outputs were not checked at " + name_of(cell.workload.level())].insert(id);
    if (lacks_trace(run, id)) subjects["The instructions executed were not traced"].insert(id);
    if (cell.quality && cell.quality->synthetic)
      subjects["No quality gate applies to synthetic weights"].insert(cell.workload.model().model);
    // A rival that retired is spared the quality check, and decides nothing.
    if (cell.has_flag("quality_unchecked") &&
        !is_retired(evidence, comparison.cell, comparison.baseline)) {
      const QualityRecord* record = evidence.quality(comparison.cell);
      const std::string reason = record != nullptr ? record->reason : "";
      subjects["The quality was not checked" + (reason.empty() ? "" : " (" + reason + ")")].insert(
          cell.workload.model().model);
    }
  }
  if (!any_checked)
    notes.push_back({kUnchecked, "The outputs of the timed calls were not checked"});
  for (const auto& [said, names] : subjects)
    notes.push_back({kUnchecked, said + ": " + some_of(names)});
}

}  // namespace

std::vector<CoverageNote> coverage_of(const Evidence& evidence, const Verdicts& verdicts) {
  const Run& run = evidence.run();
  std::vector<TimedArm> arms;
  for (size_t index = 0; index < verdicts.cells.size(); ++index) {
    const CellVerdict& cell = verdicts.cells[index];
    if (!cell.baseline_result || !cell.candidate_result) continue;
    const Comparison& each = evidence.comparison(index);
    arms.push_back({cell, each, cell.baseline, each.baseline, *cell.baseline_result});
    arms.push_back({cell, each, cell.candidate, each.candidate, *cell.candidate_result});
  }
  if (arms.empty()) return {};
  Notes notes;
  note_changed_shares(notes, run, arms);
  note_plain_code(notes, arms);
  note_requantized_activations(notes, run, arms);
  note_grown_weights(notes, verdicts, arms);
  note_cuts(notes, arms);
  note_memory(notes, run, arms);
  note_missing_checks(notes, evidence, arms);
  return notes;
}

}  // namespace tb
