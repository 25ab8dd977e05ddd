#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "imports/imported_text.h"
#include "results/archive.h"
#include "results/json_text.h"
#include "results/markdown.h"
#include "results/summary.h"

namespace tb::cli {
namespace {

struct ShowOptions {
  std::string run;
  bool json = false;
  bool markdown = false;
  bool cells = false;
};

std::string shown_text(const ShowOptions& options) {
  if (is_imported_run(options.run)) {
    const ImportedRun run = load_imported_run(options.run);
    if (options.json) return imported_json(run);
    return options.markdown ? imported_markdown(run) : imported_text(run);
  }
  const Run run = load_run(options.run);
  const Verdicts verdicts = judge(run);
  if (options.json) return json_document(to_json(verdicts));
  if (options.markdown) return markdown_text(run, verdicts);
  return options.cells ? cells_text(verdicts) : summary_text(run, verdicts);
}

Action define_show(CLI::App& app) {
  const auto options = std::make_shared<ShowOptions>();
  app.add_option("run", options->run, "A run's folder")->required();
  CLI::Option* json = app.add_flag("--json", options->json, "Print verdicts.json");
  CLI::Option* cells = app.add_flag("--cells", options->cells, "Print every cell")->excludes(json);
  app.add_flag("--markdown", options->markdown, "Print a block for a pull request")
      ->excludes(json, cells);
  return [=] {
    fmt::print("{}", shown_text(*options));
    return 0;
  };
}

const Registration kShow({"show", "Print a stored run's verdicts", 100, define_show});

}  // namespace
}  // namespace tb::cli
