// Runs of the archive, with their verdicts.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>
#include "judge/verdicts.h"

namespace tb {

// What decides whether two runs measured the same CPU. Disabling a tier makes another machine.
struct MachineName {
  std::string cpu;
  std::string microarchitecture;
  std::string folder;
  std::string architecture;
  std::vector<std::string> tiers;  // that its features allow; a hypervisor may hide some
  std::vector<std::string> disabled_tiers;

  // "AMD EPYC (Zen 3)", or "AMD EPYC (Zen 3) with avx2 disabled".
  [[nodiscard]] std::string label() const;

  auto operator<=>(const MachineName&) const = default;
};

MachineName name_machine(const Machine& machine);

struct StoredRun {
  StoredRun(std::filesystem::path its_folder, Run its_run);

  // False for the runs of releases that had no output checks.
  [[nodiscard]] bool checked() const {
    return std::ranges::any_of(verdicts.cells, &CellVerdict::checked);
  }

  std::filesystem::path folder;
  Run run;
  Verdicts verdicts;
  MachineName machine;
};

struct Archive {
  std::vector<StoredRun> runs;       // the oldest first
  std::vector<std::string> skipped;  // why each damaged or newer run is left out, with its file
};

// Whether one is the other, or a repacked or slowed copy of it. Such a pair tests the harness.
bool is_same_arm(const Run& run, const std::string& first, const std::string& second);

}  // namespace tb
