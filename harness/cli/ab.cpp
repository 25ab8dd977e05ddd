#include <memory>

#include "cli/campaign_command.h"
#include "cli/commands.h"

namespace tb::cli {
namespace {

Action define_ab(CLI::App& app) {
  const auto claim = std::make_shared<ClaimSpec>();
  const auto options = std::make_shared<CampaignOptions>();
  add_campaign_options(app, *options);
  app.add_option("baseline", claim->baseline,
                 "An arm: q8_0/r4@avx2, q8_0/r4, or a kernel's name alone")
      ->excludes("--resume");
  app.add_option("candidate", claim->candidates, "The arms that claim to beat it");
  return [=] {
    if (!options->resume.empty()) return resume_campaign(*options);
    if (claim->candidates.empty()) {
      throw InputError(
          "ab needs a baseline and a candidate, as in `tierbench ab q1_0/dot q1_0/lut`");
    }
    std::string command = "tierbench ab " + claim->baseline;
    for (const std::string& candidate : claim->candidates) command += " " + candidate;
    return start_campaign({{.info = {.name = "ab"}, .claims = {*claim}}}, command, *options);
  };
}

const Registration kAb({"ab", "Prove and measure candidates against a baseline", 50, define_ab});

}  // namespace
}  // namespace tb::cli
