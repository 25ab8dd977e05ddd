#include <fmt/format.h>

#include <memory>

#include "arms/parse.h"
#include "cli/campaign_command.h"
#include "cli/commands.h"
#include "records/folder_lock.h"
#include "render/review_words.h"
#include "review/review.h"
#include "review/revision.h"
#include "variants/library_cache.h"

namespace tb::cli {
namespace {

// Tells `git bisect run` to skip the revision.
constexpr int kDoesNotBuild = 125;

struct ReviewOptions : CampaignOptions {
  std::string baseline;
  std::string patched = kWorkingTree;
  std::string build;
  std::vector<std::string> ops;
};

// Opens the sides as typed, and notes the words that would open them again.
class Sides {
 public:
  explicit Sides(const ReviewOptions& options) : build_command_(options.build) {}

  Side open(const std::string& typed) {
    if (typed.starts_with("ggml:")) {
      ArmId id = parse_arm(typed);
      const Side side = open_side(id);
      id.path = id.path.starts_with('/') ? side.folder.filename().string() : id.path;
      words_ += " " + shell_quoted(id.text());
      return side;
    }
    if (!checkout_) checkout_.emplace(build_command_);
    const BuiltRevision built = checkout_->build(typed);
    words_ += " " + (built.modified ? kWorkingTree : built.commit);
    try {
      Side side = open_side({.kind = "ggml", .path = built.folder.string() + "/"});
      side.commit = built.commit + (built.modified ? " with uncommitted changes" : "");
      return side;
    } catch (const InputError& error) {
      throw BuildFailure(typed + " gives no build that can be used: " + error.what());
    }
  }

  [[nodiscard]] bool has_revision() const { return checkout_.has_value(); }

  [[nodiscard]] std::string words() const {
    return words_ +
           (checkout_ ? option_text("--build", {without_folders(checkout_->command())}) : "");
  }

 private:
  std::string build_command_;
  std::optional<Checkout> checkout_;
  std::string words_;
};

int run_review(ReviewOptions options) {
  if (!options.resume.empty()) return resume_campaign(options);
  if (options.baseline.empty())
    throw InputError(
        "review needs two builds or revisions, as in `tierbench review ggml:../base "
        "ggml:../patched`");
  Overrides overrides = overrides_from(options);
  Sides sides(options);
  const Side baseline = sides.open(options.baseline);
  const Side patched = sides.open(options.patched);
  if (!options.build.empty() && !sides.has_revision())
    throw InputError("--build is for git revisions, and both sides are builds");
  const std::string command = "tierbench review" + sides.words() +
                              option_text("--ops", options.ops) + options_text(options);
  Scenario scenario =
      review_scenario(baseline, patched, {options.ops, !options.require.empty()}, overrides);
  if (options.dry_run && !options.json) {
    for (const std::string& each : changed_ops(*scenario.review)) fmt::print("Changed: {}\n", each);
    for (const std::string& each : review_gaps(*scenario.review)) fmt::print("{}\n", each);
  }
  // The user's checkout is the current folder, and gets no results/ of ours.
  if (sides.has_revision() && options.out.empty() && !options.dry_run)
    options.out = create_dated_folder(created_cache_dir() / "runs", utc_now(), "review");
  overrides.formats.clear();  // the scenario has seen to both
  overrides.model.clear();
  const auto campaign = measure_campaign({std::move(scenario)}, overrides, command, options);
  return campaign ? print_outcome(campaign->run, campaign->folder, options) : 0;
}

Action define_review(CLI::App& app) {
  const auto options = std::make_shared<ReviewOptions>();
  add_campaign_options(app, *options);
  app.add_option("base", options->baseline, "ggml:DIR, or a git revision")->excludes("--resume");
  app.add_option("patched", options->patched, "The same; default: '.', the working tree");
  add_value(app, "--build", options->build, "COMMAND",
            "Builds a revision in a copy of its tree; kept in git's config as tierbench.build");
  add_list(app, "--ops", options->ops, "Only these, such as MUL_MAT or FLASH_ATTN_EXT");
  return [=] {
    try {
      return run_review(*options);
    } catch (const BuildFailure& failure) {
      fmt::print(stderr, "tierbench: {}\n", failure.what());
      return kDoesNotBuild;
    }
  };
}

const Registration kReview({"review", "Find what a patch to llama.cpp changes, and judge that", 55,
                            define_review});

}  // namespace
}  // namespace tb::cli
