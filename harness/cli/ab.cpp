#include <memory>

#include "arms/arms.h"
#include "arms/parse.h"
#include "cli/campaign_command.h"
#include "cli/commands.h"
#include "support/text.h"

namespace tb::cli {
namespace {

// An absolute path is cut down to its short name.
std::string ab_command(const std::vector<std::string>& typed, const std::vector<ArmId>& ids) {
  ArmContext context;
  for (const ArmId& id : ids) note_path(id, context);
  std::string command = "tierbench ab";
  for (size_t i = 0; i < ids.size(); ++i) {
    ArmId id = ids[i];
    const bool absolute = id.path.starts_with('/');
    if (absolute) id.path = context.short_name(kind_of(id).locate(id, context));
    command += " " + shell_quoted(absolute ? id.text() : typed[i]);
  }
  return command;
}

Action define_ab(CLI::App& app) {
  const auto typed = std::make_shared<std::vector<std::string>>();
  const auto options = std::make_shared<CampaignOptions>();
  add_campaign_options(app, *options);
  app.add_option("arm", *typed,
                 "The baseline, and then the candidates that claim to beat it: q8_0/r4@avx2, "
                 "q8_0/r4, r4, r4+clang, file:kernel.cpp or ggml:DIR")
      ->excludes("--resume");
  return [=] {
    if (!options->resume.empty()) return resume_campaign(*options);
    if (typed->size() < 2) {
      throw InputError(
          "ab needs a baseline and a candidate, as in `tierbench ab q1_0/dot q1_0/lut`");
    }
    std::vector<ArmId> ids(typed->size());
    std::ranges::transform(*typed, ids.begin(), parse_arm);
    const ClaimSpec claim{.baselines = {ids.front()}, .candidates = {ids.begin() + 1, ids.end()}};
    return start_campaign({{.info = {.name = "ab"}, .claims = {claim}}}, ab_command(*typed, ids),
                          *options);
  };
}

const Registration kAb({"ab", "Prove and measure candidates against a baseline", 50, define_ab});

}  // namespace
}  // namespace tb::cli
