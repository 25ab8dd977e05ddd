#include <memory>

#include "arms/arm_choice.h"
#include "cli/campaign_command.h"
#include "cli/commands.h"
#include "support/text.h"

namespace tb::cli {
namespace {

std::string ab_command(const ClaimSpec& claim) {
  std::vector<std::string> arms = claim.candidates;
  arms.insert(arms.begin(), claim.baseline);
  ArmContext context;
  for (const std::string& arm : arms) note_path(arm, context);
  std::string command = "tierbench ab";
  for (const std::string& arm : arms) command += " " + shell_quoted(recorded_arm(arm, context));
  return command;
}

Action define_ab(CLI::App& app) {
  const auto claim = std::make_shared<ClaimSpec>();
  const auto options = std::make_shared<CampaignOptions>();
  add_campaign_options(app, *options);
  app.add_option("baseline", claim->baseline,
                 "An arm: q8_0/r4@avx2, q8_0/r4, r4, r4+clang, file:kernel.cpp or ggml:DIR")
      ->excludes("--resume");
  app.add_option("candidate", claim->candidates, "The arms that claim to beat it");
  return [=] {
    if (!options->resume.empty()) return resume_campaign(*options);
    if (claim->candidates.empty()) {
      throw InputError(
          "ab needs a baseline and a candidate, as in `tierbench ab q1_0/dot q1_0/lut`");
    }
    return start_campaign({{.info = {.name = "ab"}, .claims = {*claim}}}, ab_command(*claim),
                          *options);
  };
}

const Registration kAb({"ab", "Prove and measure candidates against a baseline", 50, define_ab});

}  // namespace
}  // namespace tb::cli
