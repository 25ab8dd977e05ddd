#include <memory>

#include "cli/commands.h"
#include "cli/python.h"
#include "records/run_folder.h"

namespace tb::cli {
namespace {

Action define_report(CLI::App& app) {
  const auto runs = std::make_shared<std::vector<std::string>>();
  const auto out = std::make_shared<std::string>();
  app.add_option("run", *runs, "Runs' folders")->required();
  app.add_option("--out", *out, "Where index.html goes (default: report/ in the first run)")
      ->type_name("DIR");
  return [=] {
    for (const std::string& run : *runs) {
      // A damaged run is refused here, in the same words as by `show`.
      if (!is_imported_run(run)) load_run(run);
    }
    const std::string page = out->empty() ? (run_folder(runs->front()) / "report").string() : *out;
    return relay(draw_runs("reports", {"--out=" + page}, {runs->begin(), runs->end()}));
  };
}

const Registration kReport({"report", "Draw runs as an HTML page, with Markdown, SVG and CSV", 110,
                            define_report});

}  // namespace
}  // namespace tb::cli
