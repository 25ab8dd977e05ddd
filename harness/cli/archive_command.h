// What `findings` and `recommend` share.
#pragma once

#include "cli/commands.h"
#include "judge/findings/query.h"

namespace tb::cli {

struct ArchiveOptions {
  std::vector<std::string> folders;
  Query query;
  bool json = false;
};

// The folders, --format, --phase, --cpu and --json.
void add_archive_options(CLI::App& app, ArchiveOptions& options);

// Loads the runs, checks the query against them, and tells on standard error what it skips.
Archive open_archive(const ArchiveOptions& options);

}  // namespace tb::cli
