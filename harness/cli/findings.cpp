#include <fmt/format.h>

#include <memory>

#include "cli/archive_command.h"
#include "render/findings.h"

namespace tb::cli {
namespace {

Action define_findings(CLI::App& app) {
  const auto options = std::make_shared<ArchiveOptions>();
  add_archive_options(app, *options);
  add_list(app, "--kernel", options->query.kernels, "Of either arm, such as r4 or q8_0/r4");
  add_list(app, "--tier", options->query.tiers, "Of either arm, such as avx2");
  add_list(app, "--verdict", options->query.verdicts,
           "negative, survives, open or retired; or a cell's win, loss, tie, inconclusive, "
           "wrong, not_run");
  const auto everything = std::make_shared<bool>(false);
  app.add_flag("--all", *everything, "Print every finding in full, not only what fits a screen");
  return [=] {
    const Archive archive = open_archive(*options);
    const Findings findings = search_findings(archive.runs, options->query);
    fmt::print("{}", options->json ? findings_json(findings, archive)
                                   : findings_text(findings, archive, *everything));
    return 0;
  };
}

const Registration kFindings({"findings", "Search the archive's claims", 130, define_findings});

}  // namespace
}  // namespace tb::cli
