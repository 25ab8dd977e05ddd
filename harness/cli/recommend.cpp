#include <fmt/core.h>

#include <memory>

#include "cli/archive_command.h"
#include "cli/campaign_command.h"
#include "machine/cpu_lock.h"
#include "plan/dispatch.h"
#include "plan/race.h"
#include "render/findings.h"

namespace tb::cli {
namespace {

struct RecommendOptions : ArchiveOptions {
  bool exact = false;
  bool measure = false;
  CampaignOptions campaign;
};

Scenario race_for(const RecommendOptions& options) {
  const Query& query = options.query;
  check_names(query, {});
  std::vector<const Format*> formats;
  for (const Format& format : all_formats()) {
    if (format.has_kernels() && (query.formats.empty() || is_among(format.name, query.formats)))
      formats.push_back(&format);
  }
  std::vector<Phase> phases = all_values<Phase>();
  std::erase_if(phases, [&](Phase phase) {
    return !query.phases.empty() && !is_among(name_of(phase), query.phases);
  });
  const std::string& typed = options.campaign.budget;
  const Budget budget = typed.empty() ? Budget::kQuick : parse_enum<Budget>(typed, "budget");
  if (!options.campaign.dry_run) hold_own_cpus();  // choosing the contenders times them too
  return plan_race(formats, phases, options.exact, budget);
}

int run_recommend(RecommendOptions options) {
  if (options.measure) {
    options.campaign.json = options.json;
    const std::string command =
        "tierbench recommend --measure" + option_text("--format", options.query.formats) +
        option_text("--phase", options.query.phases) + (options.exact ? " --exact" : "");
    const auto race = measure_campaign({race_for(options)}, command, options.campaign);
    if (!race) return 0;
    options.folders = {race->folder.string()};
  }
  const Archive archive = open_archive(options);
  const auto results = recommend(archive.runs, options.query, options.exact, dispatch_order);
  fmt::print("{}", options.json ? recommendations_json(results, archive)
                                : recommendations_text(results, archive, !options.measure));
  if (options.measure)
    fmt::print(options.json ? stderr : stdout, "\nRun: {}\n", options.folders[0]);
  return 0;
}

Action define_recommend(CLI::App& app) {
  const auto options = std::make_shared<RecommendOptions>();
  add_archive_options(app, *options);
  app.add_flag("--exact", options->exact, "Only arms that give the reference's bits");
  CLI::Option* measure =
      app.add_flag("--measure", options->measure,
                   "Race the contenders on this machine, instead of reading the archive")
          ->excludes("folder", "--cpu");
  for (CLI::Option* option : add_measuring_options(app, options->campaign)) option->needs(measure);
  return [=] { return run_recommend(*options); };
}

const Registration kRecommend({"recommend", "Name the variant to ship per format, phase and CPU",
                               140, define_recommend});

}  // namespace
}  // namespace tb::cli
