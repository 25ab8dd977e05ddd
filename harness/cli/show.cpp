#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/python.h"
#include "records/run_folder.h"
#include "render/markdown.h"
#include "render/summary.h"
#include "render/verdicts_json.h"

namespace tb::cli {
namespace {

struct ShowOptions {
  std::string run;
  bool json = false;
  bool markdown = false;
  bool cells = false;
};

std::string shown_text(const ShowOptions& options) {
  const Run run = load_run(options.run);
  const Verdicts verdicts = judge(run);
  if (options.json) return verdicts_document(verdicts);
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
    if (is_imported_run(options->run)) {
      std::vector<std::string> form;
      if (options->json || options->markdown)
        form.emplace_back(options->json ? "--json" : "--markdown");
      return relay(run_module("reports.imports.show", form, {options->run}));
    }
    fmt::print("{}", shown_text(*options));
    return 0;
  };
}

const Registration kShow({"show", "Print a stored run's verdicts", 100, define_show});

}  // namespace
}  // namespace tb::cli
