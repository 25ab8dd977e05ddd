#include "judge/findings/stored_runs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include "records/tiers.h"

namespace tb {

std::string MachineName::label() const {
  std::string text = cpu;
  if (!microarchitecture.empty() && microarchitecture != cpu)
    text += " (" + microarchitecture + ")";
  if (disabled_tiers.empty()) return text;
  return fmt::format("{} with {} disabled", text, fmt::join(disabled_tiers, ", "));
}

MachineName name_machine(const Machine& machine) {
  MachineName name{machine.cpu, machine.microarchitecture, machine.folder, machine.architecture,
                   {},          machine.disabled_tiers};
  std::ranges::sort(name.disabled_tiers);
  const auto present = [&](const std::string& feature) {
    return machine.features.contains(feature);
  };
  for (const Tier& tier : all_tiers()) {
    if (tier.architecture == machine.architecture && std::ranges::all_of(tier.features, present) &&
        std::ranges::count(machine.disabled_tiers, tier.name) == 0) {
      name.tiers.push_back(tier.name);
    }
  }
  return name;
}

StoredRun::StoredRun(std::filesystem::path its_folder, Run its_run)
    : folder(std::move(its_folder)),
      run(std::move(its_run)),
      verdicts(judge(run)),
      machine(name_machine(run.machine)) {}

bool is_same_arm(const Run& run, const std::string& first, const std::string& second) {
  const auto plain = [&](const std::string& arm) {
    ArmId id = run.arms.at(arm).id.without_mode(kRepacked);
    id.slower_percent = 0;
    return id;
  };
  return plain(first) == plain(second);
}

}  // namespace tb
