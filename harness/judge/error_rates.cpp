#include "judge/error_rates.h"

#include <algorithm>
#include <cmath>

namespace tb {
namespace {

const char* kind_of_pair(const Run& run, const CellVerdict& cell) {
  if (cell.candidate == cell.baseline) return "same";
  return run.arms.at(cell.candidate).id.has_mode(kRepacked) ? "repacked" : "recompiled";
}

void count_equal_arms(const CellVerdict& cell, EqualArmRates& rates) {
  rates.false_verdicts.add(cell.verdict == Verdict::kWin || cell.verdict == Verdict::kLoss ||
                           cell.has_flag("false_effect"));
  rates.ties.add(cell.verdict == Verdict::kTie);
}

ErrorRow tally_row(const Run& run, const Verdicts& verdicts, std::optional<Level> level,
                   std::optional<Phase> phase) {
  ErrorRow row{level, phase};
  std::vector<Workload> workloads;
  for (const CellVerdict& cell : verdicts.cells) {
    const Workload& w = cell.workload;
    if (!cell.ratio || level.value_or(w.level()) != w.level() ||
        phase.value_or(w.phase) != w.phase) {
      continue;
    }
    if (std::ranges::count(workloads, w) == 0) workloads.push_back(w);
    if (const int percent = run.arms.at(cell.candidate).id.slower_percent; percent > 0) {
      row.planted[percent].found.add(cell.verdict == Verdict::kLoss);
      row.planted[percent].log_sizes -= std::log(*cell.ratio);
    } else {
      count_equal_arms(cell, row.equal);
    }
  }
  row.workloads = static_cast<int>(workloads.size());
  return row;
}

}  // namespace

double PlantedRate::mean_size() const { return std::expm1(log_sizes / found.total); }

ErrorRates tally_errors(const Run& run, const Verdicts& verdicts) {
  ErrorRates rates;
  for (const Level level : all_values<Level>()) {
    rates.rows.push_back(tally_row(run, verdicts, level, Phase::kDecode));
    rates.rows.push_back(tally_row(run, verdicts, level, Phase::kPrefill));
    rates.rows.push_back(tally_row(run, verdicts, level, std::nullopt));
  }
  std::erase_if(rates.rows, [](const ErrorRow& row) { return row.workloads == 0; });
  rates.rows.push_back(tally_row(run, verdicts, std::nullopt, std::nullopt));

  for (const CellVerdict& cell : verdicts.cells) {
    if (!cell.ratio) {
      ++rates.unmeasured;
    } else if (run.arms.at(cell.candidate).id.slower_percent == 0) {
      count_equal_arms(cell, rates.by_pair[kind_of_pair(run, cell)]);
    }
  }
  for (const CellVerdict& control : verdicts.controls) {
    rates.noisy_controls.add(control.has_flag("noisy"));
  }
  return rates;
}

std::optional<double> kernel_seconds_per_arm(const Run& run) {
  std::map<int, double> by_cell;
  for (const Visit& visit : run.records.visits) {
    if (run.plan.cells[visit.cell].workload.level() != Level::kKernel) continue;
    by_cell[visit.cell] += visit.seconds / static_cast<double>(visit.arms.size());
  }
  if (by_cell.empty()) return std::nullopt;
  double sum = 0;
  for (const auto& [cell, seconds] : by_cell) sum += seconds;
  return sum / static_cast<double>(by_cell.size());
}

}  // namespace tb
