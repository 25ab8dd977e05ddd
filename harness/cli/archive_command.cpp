#include "cli/archive_command.h"

#include <fmt/format.h>
#include "machine/cpu.h"
#include "plan/archive.h"

namespace tb::cli {

void add_archive_options(CLI::App& app, ArchiveOptions& options) {
  app.add_option("folder", options.folders,
                 "Runs, or folders of them (default: results/ and the archive that ships)");
  add_list(app, "--format", options.query.formats, "Such as q8_0");
  add_list(app, "--phase", options.query.phases, "decode or prefill");
  add_list(app, "--cpu", options.query.cpus, "Words of a CPU's name, such as zen3, or 'here'");
  options.query.here = folder_name(host_cpu());
  app.add_flag("--json", options.json, "Print JSON");
}

Archive open_archive(const ArchiveOptions& options) {
  std::vector<std::filesystem::path> folders(options.folders.begin(), options.folders.end());
  Archive archive = load_archive(folders.empty() ? default_archive_folders() : folders);
  for (const std::string& reason : archive.skipped) fmt::print(stderr, "skipped: {}\n", reason);
  if (archive.runs.empty() && !archive.skipped.empty()) throw InputError("no run could be read");
  check_names(options.query, archive.runs);
  for (const std::string& sentence : absent_names(options.query, archive.runs)) {
    fmt::print(stderr, "{}\n", sentence);
  }
  return archive;
}

}  // namespace tb::cli
