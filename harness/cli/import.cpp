#include "imports/import.h"

#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "imports/imported_text.h"
#include "results/folder_claim.h"
#include "support/text.h"

namespace tb::cli {
namespace {

struct ImportOptions {
  std::string file;
  std::string out;
  std::string cpu;
  bool json = false;
};

int import_file(const ImportOptions& options) {
  const ImportedRun run =
      import_results(read_results_file(options.file), options.file, options.cpu);
  const std::filesystem::path folder =
      options.out.empty() ? create_dated_folder("results/imported", utc_now(), run.name)
                          : std::filesystem::path(options.out);
  save_imported_run(run, folder);
  fmt::print("{}", options.json ? imported_json(run) : imported_text(run));
  fmt::print(options.json ? stderr : stdout, "\nRun: {}\n", folder.string());
  return 0;
}

Action define_import(CLI::App& app) {
  const auto options = std::make_shared<ImportOptions>();
  app.add_option("file", options->file,
                 "llama-bench's Markdown, CSV, JSON or JSONL, or Google Benchmark's JSON")
      ->required();
  app.add_option("--out", options->out, "The run's folder (default: under results/imported/)")
      ->type_name("DIR");
  app.add_option("--cpu", options->cpu, "The CPU of a file that names none")->type_name("NAME");
  app.add_flag("--json", options->json, "Print the rows as JSON");
  return [=] { return import_file(*options); };
}

const Registration kImport({"import", "Store another tool's results as a run", 150, define_import});

}  // namespace
}  // namespace tb::cli
