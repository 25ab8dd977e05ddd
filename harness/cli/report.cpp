#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "cli/python.h"
#include "imports/imported_run.h"
#include "results/archive.h"

namespace tb::cli {
namespace {

Action define_report(CLI::App& app) {
  const auto runs = std::make_shared<std::vector<std::string>>();
  const auto out = std::make_shared<std::string>();
  app.add_option("run", *runs, "Runs' folders")->required();
  app.add_option("--out", *out, "Where index.html goes (default: report/ in the first run)")
      ->type_name("DIR");
  return [=] {
    std::vector<std::string> arguments;
    for (const std::string& run : *runs) {
      // A damaged run is refused here, in the same words as by `show`.
      if (!is_imported_run(run)) load_run(run);
      arguments.push_back(run_folder(run));
    }
    arguments.insert(
        arguments.end(),
        {"--out", out->empty() ? (run_folder(runs->front()) / "report").string() : *out});
    const PythonResult result = run_reports(arguments);
    fmt::print("{}", result.output);
    return result.status;
  };
}

const Registration kReport({"report", "Draw runs as an HTML page, with Markdown, SVG and CSV", 110,
                            define_report});

}  // namespace
}  // namespace tb::cli
