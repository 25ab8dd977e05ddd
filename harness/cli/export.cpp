// tierbench export: kernels' sources as a folder that builds alone.
#include "variants/export.h"

#include <fmt/format.h>

#include <memory>

#include "arms/kernels.h"
#include "cli/commands.h"
#include "support/text.h"

namespace tb::cli {
namespace {

struct ExportOptions {
  std::vector<std::string> arms;
  std::vector<std::string> formats;
  std::string out;
};

int run_export(const ExportOptions& options) {
  std::vector<Variant> kernels;
  for (const ArmChoice& arm : choose_kernels(options.arms, formats_with_kernels(options.formats))) {
    if (!arm.info.id.compiler.empty())
      throw InputError(arm.id() + ": the folder builds with any compiler, so name none");
    if (arm.variant->source.empty())
      throw InputError(arm.id() + ": " + (arm.runnable() ? "has no source" : arm.info.unavailable));
    kernels.push_back(*arm.variant);
  }
  const size_t files = export_kernels(kernels, options.out);
  fmt::print("{}: {} in {}; `make -C {}` builds and tests them\n", options.out,
             counted(kernels.size(), "kernel"), counted(files, "file"), shell_quoted(options.out));
  return 0;
}

Action define_export(CLI::App& app) {
  const auto options = std::make_shared<ExportOptions>();
  app.add_option("arm", options->arms, "Kernels, such as best, q8_0/r4@avx2 or file:kernel.cpp")
      ->required();
  add_list(app, "--formats", options->formats, "Only these formats");
  add_value(app, "--out", options->out, "DIR", "A new or empty folder")->required();
  return [=] { return run_export(*options); };
}

const Registration kExport({"export", "Write kernels' sources as a folder that builds alone", 57,
                            define_export});

}  // namespace
}  // namespace tb::cli
