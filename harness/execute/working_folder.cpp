#include "execute/working_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "machine/cpu_lock.h"
#include "machine/description.h"
#include "machine/emulation.h"
#include "records/folder_lock.h"
#include "records/run_folder.h"
#include "records/run_json.h"
#include "render/verdicts_json.h"
#include "support/descriptor.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/json_text.h"
#include "support/name_text.h"
#include "variants/best_choice.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

// The size and a hash: of every byte up to 256 MiB, and of that much, evenly spread, beyond.
// It catches accidents, not forgery.
std::string file_hash(const fs::path& path) {
  constexpr off_t kPiece = 1 << 16;
  constexpr off_t kMostPieces = 4096;
  const Descriptor file(path, O_RDONLY);
  const off_t size = file ? lseek(file.number(), 0, SEEK_END) : -1;
  if (size < 0) throw InputError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  std::string piece(kPiece, '\0');
  std::string hashes;
  for (off_t at = 0; at < size; at += std::max(kPiece, size / kMostPieces)) {
    const ssize_t got = pread(file.number(), piece.data(), piece.size(), at);
    if (got < 0) throw_system_error("cannot read " + path.string());
    hashes += hash_of(std::string_view(piece).substr(0, got));
  }
  return fmt::format("{}-{}", size, hash_of(hashes));
}

// The hashes of this program, its modules, and those of `files` that are not folders. Each key
// names its file in a message. Nothing is loaded or run.
std::map<std::string, std::string> hashes_in_use(const FilePaths& files) {
  std::map<std::string, std::string> hashes = {{"tierbench", file_hash("/proc/self/exe")}};
  std::error_code no_modules;
  for (const fs::path& module : fs::directory_iterator(module_dir(), no_modules)) {
    if (module.extension() == ".so")
      hashes["the module " + name_as_text(module.filename().string())] = file_hash(module);
  }
  for (const auto& [name, path] : files) {
    if (fs::is_regular_file(path)) hashes[name] = file_hash(path);
  }
  return hashes;
}

void check_resumable(const Run& run, const fs::path& folder) {
  const auto require = [&](bool same, const std::string& other) {
    if (!same) throw InputError(folder.string() + ": begun " + other);
  };
  const Json then = run.machine;
  const Json now = describe_host(disabled_tiers());
  for (const char* key : {"cpu", "features", "cores", "logical_cpus", "caches"})
    require(then.at(key) == now.at(key), fmt::format("on another machine: '{}' differs", key));
  require(then.value("memory_nodes", Json()) == now.value("memory_nodes", Json()),
          "with other NUMA nodes");
  // They decide the code that both arms share.
  require(run.machine.disabled_tiers == disabled_tiers(), "with another TIERBENCH_DISABLE");
  require(run.best_choices == best_choices(run.machine.cpu, run.machine.microarchitecture),
          "with another choice of `best`");

  const FilePaths files = unchanged_files(folder);  // first, since reopening an arm runs its code
  reopen_engines(run, files);
  const auto build_of = [](const ArmInfo& arm) {
    return std::tie(arm.source_hash, arm.compiler, arm.flags, arm.unavailable);
  };
  for (const Cell& cell : run.plan.cells) {
    require(cell.arms.empty() || find_format(cell.workload.format) != nullptr,
            "with the unknown format '" + cell.workload.format + "'");
    if (const std::optional<ArmChoice> engine = reopen_engine(run, cell, files)) {
      const std::string id = cell.workload.engine();
      require(build_of(engine->info) == build_of(run.arms.at(id)), "with another build of " + id);
    }
    for (const CellArm& arm : cell.arms) {
      const ArmInfo reopened = reopen_arm(run, cell, arm, files).info;
      require(run.version == TB_VERSION && build_of(reopened) == build_of(run.arms.at(arm.id)),
              "with another build of " + arm.id);
    }
  }
}

}  // namespace

fs::path default_folder(const std::string& started, const std::string& name) {
  const fs::path top = is_emulated() ? "emulated-runs" : "results";
  return create_dated_folder(top / folder_name(host_cpu()), started, name);
}

void begin_run(const Run& run, const FilePaths& files, const fs::path& folder) {
  create_run_folder(folder);
  replace_file(folder / kHashesFile, json_document(hashes_in_use(files)));
  Json paths = Json::object();
  for (const auto& [name, path] : files) paths[name] = name_as_text(path.string());
  if (!files.empty()) replace_file(folder / kPathsFile, json_document(std::move(paths)));
  store_run(run, folder);
}

void store_run(const Run& run, const fs::path& folder) {
  const Verdicts verdicts = judge(run);
  replace_file(folder / kVerdictsFile, verdicts_document(verdicts));
  save_run(run, verdicts.roofs, folder);
}

FilePaths unchanged_files(const fs::path& folder) {
  FilePaths files;
  for (const auto& [name, text] : load_table(folder / kPathsFile)) {
    const fs::path& path = files[name] = name_from_text(text);
    if (!fs::exists(path))
      throw InputError(path.string() + ": the run needs this file, and it is gone");
  }
  std::map<std::string, std::string> now = hashes_in_use(files);
  for (const auto& [name, hash] : load_table(folder / kHashesFile)) {
    if (now[name] == hash) continue;
    throw InputError(
        files.contains(name)
            ? files.at(name).string() + ": has changed since the run began"
            : fmt::format("{}: begun with another build of {}", folder.string(), name));
  }
  return files;
}

void reopen_engines(const Run& run, const FilePaths& files) {
  std::set<std::string> opened;
  for (const Claim& claim : run.plan.claims) {
    for (const std::string& id : {claim.baseline, claim.candidate}) {
      const ArmInfo& arm = run.arms.at(id);
      if (arm.own_engine && arm.unavailable.empty() && opened.insert(id).second)
        static_cast<void>(kind_of(arm.id).reopen(arm.id, all_formats().front(), files));
    }
  }
  for (const Cell& cell : run.plan.cells) reopen_engine(run, cell, files);
}

std::optional<ArmChoice> reopen_engine(const Run& run, const Cell& cell, const FilePaths& files) {
  if (cell.workload.engine().empty()) return {};
  ArmId id = run.arms.at(cell.workload.engine()).id;
  id.format = kAllFormats;
  return kind_of(id).reopen(id, all_formats().front(), files);
}

ArmChoice reopen_arm(const Run& run, const Cell& cell, const CellArm& arm, const FilePaths& files) {
  const ArmId& id = run.arms.at(arm.id).id;
  return kind_of(id).reopen(id, *find_format(cell.workload.format), files);
}

Run reopen_run(const fs::path& folder) {
  hold_run_folder(folder);
  Run run = load_run(folder);
  if (run.complete) {
    remove_working_files(folder);
    return run;
  }
  check_resumable(run, folder);
  mend_samples(folder);
  hold_own_cpus();
  return run;
}

}  // namespace tb
