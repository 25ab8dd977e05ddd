#include "cli/commands.h"
#include "cli/python.h"

namespace tb::cli {
namespace {

Action define_import(CLI::App& app) {
  const CLI::Option* file = app.add_option("file")
                                ->description(
                                    "Output of llama-bench, llama-sweep-bench, "
                                    "llama-batched-bench, test-backend-ops or Google Benchmark")
                                ->required();
  const CLI::Option* out =
      app.add_option("--out", "The run's folder (default: under results/imported/)")
          ->type_name("DIR");
  const CLI::Option* cpu =
      app.add_option("--cpu", "The CPU of a file that names none")->type_name("NAME");
  const CLI::Option* json = app.add_flag("--json")->description("Print the rows as JSON");
  return [=] {
    std::vector<std::string> options;
    for (const CLI::Option* given : {out, cpu}) {
      if (!given->empty()) options.push_back(given->get_name() + "=" + given->as<std::string>());
    }
    if (!json->empty()) options.emplace_back("--json");
    return relay(run_module("reports.imports", options, {file->as<std::string>()}));
  };
}

const Registration kImport({"import", "Store another tool's results as a run", 150, define_import});

}  // namespace
}  // namespace tb::cli
