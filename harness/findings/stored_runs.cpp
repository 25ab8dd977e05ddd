#include "findings/stored_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "imports/imported_run.h"
#include "results/archive.h"
#include "results/limits.h"
#include "support/files.h"
#include "variants/tiers.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

class RunFinder {
 public:
  explicit RunFinder(std::vector<std::string>& skipped) : skipped_(skipped) {}

  void search(const fs::path& folder) {
    std::set<fs::path> children;
    try {
      if (!seen_.insert(fs::canonical(folder)).second) return;  // links may form loops
      if (holds_part_of_run(folder)) {
        found_.push_back(folder);
        return;
      }
      for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        std::error_code dangling;
        if (entry.is_directory(dangling)) children.insert(entry.path());
      }
    } catch (const fs::filesystem_error& error) {
      skipped_.push_back(fmt::format("{}: {}", folder.string(), error.code().message()));
    }
    for (const fs::path& child : children) search(child);
  }

  [[nodiscard]] const std::vector<fs::path>& found() const { return found_; }

 private:
  std::vector<std::string>& skipped_;
  std::set<fs::path> seen_;
  std::vector<fs::path> found_;
};

// Ordered by time. The seed is drawn anew for each run.
using RunIdentity = std::tuple<std::string, uint32_t, std::string, MachineName>;

void keep_fullest(std::map<RunIdentity, StoredRun>& runs, StoredRun stored) {
  const RunIdentity identity{stored.run.started, stored.run.seed, stored.run.name, stored.machine};
  const auto copy = runs.find(identity);
  if (copy == runs.end() ||
      copy->second.run.records.visits.size() < stored.run.records.visits.size()) {
    runs.insert_or_assign(identity, std::move(stored));
  }
}

}  // namespace

std::string MachineName::label() const {
  std::string text = cpu;
  if (!microarchitecture.empty() && microarchitecture != cpu)
    text += " (" + microarchitecture + ")";
  if (disabled_tiers.empty()) return text;
  return fmt::format("{} with {} disabled", text, fmt::join(disabled_tiers, ", "));
}

MachineName machine_of(const Run& run) {
  using Names = std::set<std::string>;
  const Names features = run.machine.value("features", Names());
  Names disabled = run.machine.value("disabled_tiers", Names());
  for (const auto& [id, arm] : run.arms) {
    if (arm.unavailable.find("TIERBENCH_DISABLE") != std::string::npos) disabled.insert(arm.tier);
  }
  MachineName machine;
  machine.cpu = run.machine.value("cpu", "an unnamed CPU");
  machine.microarchitecture = run.machine.value("microarchitecture", "");
  machine.folder = run.machine.value("folder", "");
  machine.architecture = run.machine.value("architecture", "");
  machine.disabled_tiers.assign(disabled.begin(), disabled.end());
  for (const Tier& tier : all_tiers()) {
    const auto present = [&](const std::string& feature) { return features.contains(feature); };
    if (tier.architecture == machine.architecture && std::ranges::all_of(tier.features, present) &&
        !disabled.contains(tier.name)) {
      machine.tiers.push_back(tier.name);
    }
  }
  return machine;
}

StoredRun::StoredRun(fs::path its_folder, Run its_run)
    : folder(std::move(its_folder)),
      run(std::move(its_run)),
      verdicts(judge(run)),
      machine(machine_of(run)) {}

std::vector<fs::path> default_archive_folders() {
  std::vector<fs::path> folders = {"results", data_dir() / "results"};
  std::erase_if(folders, [](const fs::path& folder) {
    std::error_code unreadable;
    return !fs::is_directory(folder, unreadable);
  });
  return folders;
}

Archive load_archive(std::span<const fs::path> folders,
                     const std::function<bool(std::string_view)>& wanted) {
  Archive archive;
  RunFinder finder(archive.skipped);
  for (const fs::path& folder : folders) {
    if (!fs::exists(folder)) throw InputError(folder.string() + ": there is no such folder");
    if (!fs::is_directory(folder) && !holds_run(run_folder(folder))) {
      throw InputError(folder.string() + ": is neither a folder nor a file of a run");
    }
    finder.search(run_folder(fs::is_directory(folder) ? folder : fs::absolute(folder)));
  }
  std::map<RunIdentity, StoredRun> runs;
  for (const fs::path& folder : finder.found()) {
    try {
      if ((wanted && !wanted(read_file(folder / kRunFile, kMostRunFileBytes))) ||
          is_imported_run(folder))
        continue;
      Run run = load_run(folder);
      if (!run.is_self_check()) keep_fullest(runs, StoredRun(folder, std::move(run)));
    } catch (const InputError& error) {
      archive.skipped.emplace_back(error.what());
    } catch (const std::exception& error) {
      archive.skipped.push_back(fmt::format("{}: damaged: {}", folder.string(), error.what()));
    }
  }
  archive.runs.reserve(runs.size());
  for (auto& [identity, stored] : runs) archive.runs.push_back(std::move(stored));
  return archive;
}

}  // namespace tb
