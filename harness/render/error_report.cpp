#include "render/error_report.h"

#include <fmt/format.h>
#include "render/summary.h"

#include "measure/statistics.h"
#include "support/json_fields.h"

namespace tb {
namespace {

template <NamedEnum E>
std::string name_or_all(std::optional<E> value) {
  return value ? name_of(*value) : "all";
}

std::string rate_text(const Rate& rate) {
  if (rate.total == 0) return "none measured";
  const auto [low, high] = wilson_interval(rate.count, rate.total);
  return fmt::format("{:3} of {:<3} {:5.1f}% [{:.1f}, {:.1f}]", rate.count, rate.total,
                     100.0 * rate.count / rate.total, 100 * low, 100 * high);
}

std::string row_title(const ErrorRow& row) {
  return fmt::format("{:7}{}", name_or_all(row.level), row.phase ? name_of(*row.phase) : "");
}

std::string equal_arms_text(const ErrorRates& rates) {
  const auto line = [](const auto&... columns) {
    return fmt::format("{:20}{:>9}  {:34}{}\n", columns...);
  };
  std::string text = line("A/A cells", "workloads", "false wins and losses", "ties");
  for (const ErrorRow& row : rates.rows) {
    text += line("  " + row_title(row), row.workloads, rate_text(row.equal.false_verdicts),
                 rate_text(row.equal.ties));
  }
  for (const auto& [pair, equal] : rates.by_pair) {
    text += line("    " + pair, "", rate_text(equal.false_verdicts), rate_text(equal.ties));
  }
  return text;
}

std::string planted_text(const ErrorRates& rates) {
  std::string text;
  for (const auto& [percent, overall] : rates.rows.back().planted) {
    text += fmt::format("\n{:20}{:>9}  found\n", fmt::format("Planted {}%", percent), "measured");
    for (const ErrorRow& row : rates.rows) {
      if (!row.planted.contains(percent)) continue;
      const PlantedRate& planted = row.planted.at(percent);
      text += fmt::format("  {:18}{:8.1f}%  {}\n", row_title(row), 100 * planted.mean_size(),
                          rate_text(planted.found));
    }
  }
  return text;
}

}  // namespace

inline void to_json(Json& json, const Rate& rate) {
  json = {{"count", rate.count},
          {"total", rate.total},
          {"rate", rate.total > 0 ? Json(static_cast<double>(rate.count) / rate.total) : Json()},
          {"interval", wilson_interval(rate.count, rate.total)}};
}

TB_JSON_WRITER(EqualArmRates, false_verdicts, ties)

inline void to_json(Json& json, const ErrorRow& row) {
  json = {{"level", name_or_all(row.level)},
          {"phase", name_or_all(row.phase)},
          {"workloads", row.workloads},
          {"planted", Json::array()}};
  to_json(json, row.equal);
  for (const auto& [percent, planted] : row.planted) {
    json["planted"].push_back({{"percent", percent},
                               {"measured_percent", 100 * planted.mean_size()},
                               {"found", planted.found}});
  }
}

std::string error_report_text(const Run& run, const ErrorRates& rates) {
  std::string text = fmt::format("{}: {} budget, {}, 95% Wilson intervals\n\n", run.name,
                                 run.budget, passes_text(run));
  text += equal_arms_text(rates) + planted_text(rates);
  text += fmt::format("\nNoisy controls: {} of {}\n", rates.noisy_controls.count,
                      rates.noisy_controls.total);
  if (rates.unmeasured > 0) text += fmt::format("Cells not measured: {}\n", rates.unmeasured);
  if (const std::optional<double> seconds = kernel_seconds_per_arm(run)) {
    text += fmt::format("A kernel cell costs {:.2f} s per arm\n", *seconds);
  }
  for (const std::string& warning : run.warnings) text += warning + "\n";
  return text;
}

Json error_report_json(const Run& run, const ErrorRates& rates) {
  return {{"budget", run.budget},
          {"passes", run.plan.passes},
          {"rows", rates.rows},
          {"pairs", rates.by_pair},
          {"noisy_controls", rates.noisy_controls},
          {"unmeasured", rates.unmeasured},
          {"kernel_seconds_per_arm", kernel_seconds_per_arm(run)},
          {"warnings", run.warnings}};
}

}  // namespace tb
