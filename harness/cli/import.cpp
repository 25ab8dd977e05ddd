#include "imports/import.h"

#include <fmt/core.h>

#include <ctime>
#include <memory>

#include "cli/commands.h"
#include "imports/imported_text.h"
#include "support/files.h"

namespace tb::cli {
namespace {

struct ImportOptions {
  std::string file;
  std::string out;
  std::string cpu;
  bool json = false;
};

// Creating the folder claims it, so imports within one second each get their own.
std::filesystem::path new_import_folder(const std::string& name) {
  constexpr size_t kLongestName = 100;
  const std::filesystem::path parent = "results/imported";
  const std::time_t now = std::time(nullptr);
  char time[32];
  std::strftime(time, sizeof time, "%Y%m%dT%H%M%SZ", std::gmtime(&now));
  const std::string first = fmt::format("{}-{}", time, name.substr(0, kLongestName));
  std::error_code error;
  std::filesystem::create_directories(parent, error);
  for (int copy = 1; !error; ++copy) {
    std::filesystem::path folder = parent / (copy == 1 ? first : fmt::format("{}-{}", first, copy));
    if (std::filesystem::create_directory(folder, error)) return folder;
  }
  throw InputError(fmt::format("{}: cannot be written to: {}; name another folder with --out",
                               parent.string(), error.message()));
}

int import_file(const ImportOptions& options) {
  const ImportedRun run = import_results(read_file(options.file), options.file, options.cpu);
  const std::filesystem::path folder =
      options.out.empty() ? new_import_folder(run.name) : std::filesystem::path(options.out);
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
