// The measured runs under some folders.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "results/verdicts.h"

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

MachineName machine_of(const Run& run);

struct StoredRun {
  StoredRun(std::filesystem::path its_folder, Run its_run);

  std::filesystem::path folder;
  Run run;
  Verdicts verdicts;
  MachineName machine;
};

struct Archive {
  std::vector<StoredRun> runs;       // the oldest first
  std::vector<std::string> skipped;  // why each damaged or newer run is left out, with its file
};

// Those that exist of results/ in the working directory and the archive that ships.
std::vector<std::filesystem::path> default_archive_folders();

// Leaves out imported runs, runs of `self-check`, and all but the fullest copy of a run. A run is
// loaded only if `wanted` accepts the text of its run.json. Throws InputError for a missing folder.
Archive load_archive(std::span<const std::filesystem::path> folders,
                     const std::function<bool(std::string_view)>& wanted = {});

}  // namespace tb
