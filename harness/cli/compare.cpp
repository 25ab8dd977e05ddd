#include <memory>

#include "cli/commands.h"
#include "cli/python.h"

namespace tb::cli {
namespace {

Action define_compare(CLI::App& app) {
  const auto runs = std::make_shared<std::vector<std::string>>();
  const auto out = std::make_shared<std::string>("comparison");
  app.add_option("run", *runs, "Runs' folders, or folders with runs in them, such as results")
      ->required();
  app.add_option("--out", *out, "Where index.html goes (default: comparison/)")->type_name("DIR");
  const auto everything = std::make_shared<bool>(false);
  app.add_flag("--all", *everything, "Unfold the whole page, and include the runs of self-check");
  return [=] {
    std::vector<std::string> options = {"--out=" + *out};
    if (*everything) options.emplace_back("--all");
    return relay(draw_runs("reports.comparison", options, {runs->begin(), runs->end()}));
  };
}

const Registration kCompare({"compare",
                             "Set runs side by side: where verdicts flip, and what changed", 115,
                             define_compare});

}  // namespace
}  // namespace tb::cli
