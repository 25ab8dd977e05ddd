#include "plan/archive.h"

#include <fmt/format.h>
#include <algorithm>
#include "judge/findings/dead_ends.h"
#include "records/limits.h"
#include "records/run_folder.h"

namespace tb {

namespace fs = std::filesystem;

std::vector<fs::path> default_archive_folders() {
  std::vector<fs::path> folders = {"results", data_dir() / "results"};
  std::erase_if(folders, [](const fs::path& folder) {
    std::error_code unreadable;
    return !fs::is_directory(folder, unreadable);
  });
  return folders;
}

Archive load_archive(const std::vector<fs::path>& folders,
                     const std::function<bool(std::string_view)>& wanted) {
  for (const fs::path& folder : folders) {
    if (!fs::exists(folder)) throw InputError(folder.string() + ": there is no such folder");
    if (!fs::is_directory(folder) && !holds_run(run_folder(folder)))
      throw InputError(folder.string() + ": is neither a folder nor a file of a run");
  }
  Archive archive;
  // Copies of a run have one key, as the seed is drawn anew for each run. It sorts by time.
  std::map<std::tuple<std::string, uint32_t, std::string, MachineName>, StoredRun> runs;
  for (const fs::path& folder : find_runs(folders, archive.skipped)) {
    try {
      if ((wanted && !wanted(read_file(folder / kRunFile, kMostRunFileBytes))) ||
          is_imported_run(folder))
        continue;
      Run run = load_run(folder);
      const std::tuple key{run.started, run.seed, run.name, name_machine(run.machine)};
      const bool fullest =
          !runs.contains(key) || runs.at(key).run.records.visits.size() < run.records.visits.size();
      if (run.machine.emulated) throw InputError(folder.string() + ": its CPU was emulated");
      if (fullest && !run.self_check) runs.insert_or_assign(key, StoredRun(folder, std::move(run)));
    } catch (const InputError& error) {
      archive.skipped.emplace_back(error.what());
    } catch (const std::exception& error) {
      archive.skipped.push_back(fmt::format("{}: damaged: {}", folder.string(), error.what()));
    }
  }
  archive.runs.reserve(runs.size());
  for (auto& [key, stored] : runs) archive.runs.push_back(std::move(stored));
  return archive;
}

std::vector<std::string> known_dead_ends(const Run& planned) {
  // Searching a run's text is far quicker than loading it, and rules most runs out.
  const auto may_repeat = [&](std::string_view text) {
    std::map<std::string, bool> known;
    const auto has = [&](const std::string& id) {
      const std::string& hash = planned.arms.at(id).source_hash;
      if (!known.contains(hash))
        known[hash] = !hash.empty() && text.find(hash) != std::string_view::npos;
      return known[hash];
    };
    return text.find(planned.machine.folder) != std::string_view::npos &&
           std::ranges::any_of(planned.plan.claims, [&](const Claim& claim) {
             return has(claim.candidate) && has(claim.baseline);
           });
  };
  try {
    return dead_ends_in(load_archive(default_archive_folders(), may_repeat).runs, planned);
  } catch (const std::exception&) {
    return {};  // a reminder must not stop a run
  }
}

}  // namespace tb
