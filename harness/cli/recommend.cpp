#include <fmt/format.h>

#include <memory>

#include "cli/archive_command.h"
#include "cli/campaign_command.h"
#include "machine/cpu_lock.h"
#include "machine/emulation.h"
#include "plan/dispatch.h"
#include "plan/race.h"
#include "render/findings.h"
#include "variants/best_choice.h"

namespace tb::cli {
namespace {

struct RecommendOptions : ArchiveOptions {
  bool exact = false;
  bool measure = false;
  bool without_saving = false;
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

void save_choices(const StoredRun& race, std::FILE* out) {
  const BestChoices choices = choices_from(race);
  if (choices.empty()) {
    fmt::print(out,
               "\n`best` stays as it is: nothing beat it in one phase and kept up in the other.\n");
    return;
  }
  const std::filesystem::path file = save_best_choices(choices);
  fmt::print(out,
             "\nAn engine's weights come from no cache, so `gemm` and `model` alone decide "
             "`best`. From now on, on this CPU:\n");
  for (const auto& [declared, choice] : choices)
    fmt::print(out, "  `best` is {}@{} in place of {}\n", choice.kernel, choice.tier, declared);
  fmt::print(out, "Delete {} to undo that.\n", file.string());
}

int run_recommend(RecommendOptions options) {
  if (options.measure) {
    if (is_emulated()) throw InputError("--measure: this CPU is emulated, so nothing can be raced");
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
  if (!options.measure) return 0;
  std::FILE* out = options.json ? stderr : stdout;
  if (!options.without_saving && !options.exact) save_choices(archive.runs.front(), out);
  fmt::print(out, "\nRun: {}\n", options.folders[0]);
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
  app.add_flag("--no-save", options->without_saving, "Leave `best` as it is, whatever wins")
      ->needs(measure);
  for (CLI::Option* option : add_measuring_options(app, options->campaign)) option->needs(measure);
  return [=] { return run_recommend(*options); };
}

const Registration kRecommend({"recommend", "Name the variant to ship per format, phase and CPU",
                               140, define_recommend});

}  // namespace
}  // namespace tb::cli
