#include <fmt/core.h>

#include <memory>

#include "cli/archive_command.h"
#include "findings/output.h"

namespace tb::cli {
namespace {

struct RecommendOptions : ArchiveOptions {
  bool exact = false;
};

Action define_recommend(CLI::App& app) {
  const auto options = std::make_shared<RecommendOptions>();
  add_archive_options(app, *options);
  app.add_flag("--exact", options->exact, "Only arms that give the reference's bits");
  return [=] {
    const Archive archive = open_archive(*options);
    const auto results = recommend(archive.runs, options->query, options->exact);
    fmt::print("{}", options->json ? recommendations_json(results, archive)
                                   : recommendations_text(results, archive));
    return 0;
  };
}

const Registration kRecommend({"recommend", "Name the variant to ship per format, phase and CPU",
                               140, define_recommend});

}  // namespace
}  // namespace tb::cli
