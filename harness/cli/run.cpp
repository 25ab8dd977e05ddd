#include <memory>

#include "cli/campaign_command.h"
#include "cli/commands.h"
#include "support/text.h"

namespace tb::cli {
namespace {

Action define_run(CLI::App& app) {
  const auto names = std::make_shared<std::vector<std::string>>();
  const auto options = std::make_shared<CampaignOptions>();
  add_campaign_options(app, *options);
  app.add_option("scenario", *names, "Names (see `tierbench list`) or TOML files; default: quick")
      ->excludes("--resume");
  return [=] {
    if (!options->resume.empty()) return resume_campaign(*options);
    if (names->empty()) names->emplace_back("quick");
    std::vector<Scenario> scenarios;
    std::string command = "tierbench run";
    for (const std::string& name : *names) {
      scenarios.push_back(load_scenario(name));
      command += " " + shell_quoted(recorded_path(name));
    }
    return start_campaign(std::move(scenarios), command, *options);
  };
}

const Registration kRun({"run", "Prove and measure the claims of scenarios", 40, define_run});

}  // namespace
}  // namespace tb::cli
