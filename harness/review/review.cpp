#include "review/review.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/figures.h"
#include "judge/findings/query.h"
#include "machine/placement.h"
#include "model/gguf.h"
#include "review/claims.h"
#include "review/unreached.h"
#include "support/name_text.h"
#include "variants/registry.h"

namespace tb {
namespace {

// No more of the functions in which an op differs are stored.
constexpr size_t kMostFunctions = 24;

std::vector<std::string> some_functions(const std::set<std::string>& names) {
  return {names.begin(), std::next(names.begin(), std::min(names.size(), kMostFunctions))};
}

ReviewedBuild described(const Side& side, const Side& other) {
  const ArmContext context{.paths = {side.folder, other.folder}};
  const GgmlBuild& build = *side.build;
  return {context.short_name(side.folder), side.commit, build.description,
          utf8_text(build.compiler), build.options};
}

class Reviewer {
 public:
  Reviewer(const Side& baseline, const Side& patched, const ReviewChoices& choices,
           const Overrides& overrides)
      : overrides_(overrides),
        ops_(choices.ops),
        is_gate_(choices.gate),
        formats_(overrides.formats),
        model_(model_file(overrides.model)),
        pair_(baseline, patched),
        claims_(baseline, patched, model_ ? &*model_ : nullptr, overrides) {
    review_ = {described(baseline, patched), described(patched, baseline),
               model_ ? name_as_text(model_->name) : ""};
    if (!baseline.id.format.empty()) formats_.push_back(baseline.id.format);
    if (!patched.id.format.empty()) formats_.push_back(patched.id.format);
    for (std::string& name : formats_) name = parse_format(name).name;
    if (model_) {
      for (const MatrixUse& use : matrix_uses(*model_))
        model_formats_.emplace(use.tensor->format->name);
    }
  }

  Scenario scenario() {
    ProbeSet set = model_ ? probes_of_model()
                          : general_probes(pair_.baseline(), pair_.patched(), probe_threads());
    choose_among(set.probes);
    fmt::print(stderr, "Comparing what the builds execute in {}\n",
               counted(set.probes.size(), "probe"));
    const ProbeComparison comparison = pair_.compare(set.probes);
    review_.probes = comparison.compared;
    add_subjects(comparison);
    add_unshared_formats();
    const bool unexplained = add_unreached(comparison);
    add_uncompared(set, comparison);

    // A synthetic model has the products of its format's claim already.
    const bool beyond_products =
        unexplained || !set.unlike.empty() ||
        std::ranges::any_of(specs_, [](const ClaimSpec& claim) { return !claim.ops.empty(); });
    const bool has_model_cells = std::ranges::any_of(
        specs_, [](const ClaimSpec& claim) { return claim.levels.back() == Level::kModel; });
    const bool wants_model =
        model_ ? beyond_products || !review_.changed.empty() : beyond_products && !has_model_cells;
    if (wants_model && claims_.have_engines() && !has_new_weights_)
      specs_.push_back(claims_.about_whole_model());
    // The user's own model takes as long as it takes.
    const auto time_limit =
        model_ ? std::optional(allowance_of(Budget::kThorough).time_limit) : std::nullopt;
    return {.info = {.name = "review"},
            .budget = Budget::kQuick,
            .time_limit = time_limit,
            .claims = specs_,
            .review = review_};
  }

 private:
  static std::optional<Model> model_file(const std::string& typed) {
    if (typed.empty() || find_shape(typed)) return std::nullopt;
    return describe_any_file(typed);
  }

  [[nodiscard]] int threads() const {
    const int all = default_team().threads;
    return overrides_.threads.empty() || overrides_.threads.front() == kAllThreads
               ? all
               : std::min(overrides_.threads.front(), all);
  }

  [[nodiscard]] int probe_threads() const { return std::max(threads(), 2); }

  [[nodiscard]] ProbeSet probes_of_model() const {
    const int64_t depth = overrides_.depth.value_or(0);
    check_depth(depth, *model_);
    const EngineSetting setting{.model = model_->file->path(),
                                .vocabulary = model_->config.vocabulary,
                                .cpus = binding_of({threads()}).cpus,
                                .options = overrides_.engine_options};

    return model_probes(pair_.baseline(), pair_.patched(), *model_, setting, depth);
  }

  // By --ops and --formats.
  void choose_among(std::vector<Probe>& probes) {
    std::set<std::string> known;
    const auto function_of = [](const Probe& probe) {
      return probe.route == Probe::Route::kOp ? probe.workload.op()->function : probe.op();
    };
    for (const Probe& probe : probes) known.insert({probe.op(), function_of(probe)});
    for (const std::string& op : ops_) {
      if (!is_among(op, std::vector(known.begin(), known.end())))
        throw InputError(fmt::format("--ops: no probe is of '{}'; {}", op,
                                     suggestion(op, {known.begin(), known.end()})));
    }
    const size_t left_out = std::erase_if(probes, [&](const Probe& probe) {
      return (!ops_.empty() && !is_among(probe.op(), ops_) &&
              !is_among(function_of(probe), ops_)) ||
             (!formats_.empty() && !is_among(probe.workload.format, formats_)) ||
             (!overrides_.phases.empty() &&
              std::ranges::count(overrides_.phases, probe.workload.phase) == 0);
    });
    if (probes.empty())
      throw InputError("no probe is left within the given ops, phases and formats");
    if (left_out > 0)
      review_.uncompared.push_back("The options left out " + counted(left_out, "probe"));
  }

  ChangedOp& change_of(const std::string& op, const std::string& format) {
    const auto known = std::ranges::find_if(review_.changed, [&](const ChangedOp& each) {
      return each.op == op && each.format == format;
    });
    return known != review_.changed.end() ? *known
                                          : review_.changed.emplace_back(ChangedOp{op, format});
  }

  void add_subjects(const ProbeComparison& comparison) {
    const bool times_all = is_gate_ || model_ || !formats_.empty() || !ops_.empty() ||
                           overrides_.budget.value_or(Budget::kQuick) != Budget::kQuick;
    std::set<std::pair<std::string, std::string>> timed;
    std::set<std::string> shared;
    for (const Subject& subject :
         choose_subjects(comparison.differences, {model_.has_value(), times_all})) {
      if (subject.only_shared_code && subject.phases.empty()) {
        shared.insert(subject.op);
        continue;
      }
      ChangedOp& change = change_of(subject.op, subject.format);
      if (subject.repeatable && !subject.phases.empty()) {
        specs_.push_back(claims_.about(subject));
        timed.emplace(subject.op, subject.format);
      }
      change.unjudged = change.unjudged || !subject.repeatable;
      if (change.unjudged) {
        change.not_timed = "a second call of it gives another result, which no check can follow";
      } else if (timed.contains({subject.op, subject.format})) {
        change.not_timed.clear();
      } else if (change.not_timed.empty()) {
        change.not_timed = subject.incidental && !times_all
                               ? "they give the same bits by the same multiplications (--formats "
                                 "or --ops times them)"
                               : "what was timed executes the same changed code";
      }
    }
    if (!shared.empty())
      review_.uncompared.push_back(
          "Not timed: other types and ops that pass through the changed functions, with the same "
          "results (" +
          some_of(shared) + ")");
    for (ChangedOp& change : review_.changed) {
      std::set<std::string> functions;
      for (const Difference& each : comparison.differences) {
        if (each.probe.op() != change.op || each.probe.workload.format != change.format) continue;
        change.same_results = change.same_results && each.same_results;
        for (const auto& [name, hash] : each.functions) functions.insert(readable_name(name));
      }
      change.functions = some_functions(functions);
    }
  }

  void add_unshared_formats() {
    for (const Format& format : all_formats()) {
      const std::string name(format.name);
      const bool is_new = pair_.patched().build->types.contains(&format);
      if (is_new == pair_.baseline().build->types.contains(&format) ||
          (model_ && !model_formats_.contains(name)) ||
          (!formats_.empty() && !is_among(name, formats_)) ||
          (!ops_.empty() && !is_among(kMulMat, ops_)))
        continue;
      review_.changed.push_back(
          {kMulMat, name, {}, false, is_new ? "" : "the patched build lacks the type", !is_new});
      has_new_weights_ = has_new_weights_ || model_.has_value();
      if (!is_new) continue;
      specs_.push_back(claims_.about_new_format(format));
      review_.uncompared.push_back("The baseline has no " + name +
                                   ", so the patched build is timed against itself");
    }
  }

  // Returns whether a whole model may execute some of it.
  bool add_unreached(const ProbeComparison& comparison) {
    if (!ops_.empty() || !formats_.empty() || !overrides_.phases.empty())
      return false;  // the user has left it out
    ProbeComparison elsewhere;
    if (model_ && !unseen_functions(pair_, comparison).empty())
      elsewhere =
          pair_.compare(general_probes(pair_.baseline(), pair_.patched(), probe_threads()).probes);
    const Unreached unreached = explain_unreached(pair_, comparison, elsewhere, model_formats_);
    for (const auto& [reason, names] : unreached.by_reason)
      review_.unreached.push_back({reason, some_functions(names)});
    return unreached.unexplained;
  }

  void add_uncompared(const ProbeSet& set, const ProbeComparison& comparison) {
    std::set<std::string> unlike;
    for (const Workload& op : set.unlike) unlike.insert(op.op()->function + " " + op.format);
    const auto add = [&](const char* opening, const std::set<std::string>& names) {
      if (!names.empty())
        review_.uncompared.push_back(
            fmt::format("Not compared, as {}: {}", opening, some_of(names)));
    };
    add("the builds give them different operands, or only one has them", unlike);
    add("they cannot be run alone", set.unrunnable);
    add("some shapes crash both builds", comparison.failed);
  }

  const Overrides& overrides_;
  const std::vector<std::string>& ops_;
  bool is_gate_;
  std::vector<std::string> formats_;
  std::optional<Model> model_;  // the user's file
  std::set<std::string> model_formats_;
  bool has_new_weights_ = false;  // only one of the builds can load that file
  BuildPair pair_;
  ReviewClaims claims_;
  Review review_;
  std::vector<ClaimSpec> specs_;
};

}  // namespace

Scenario review_scenario(const Side& baseline, const Side& patched, const ReviewChoices& choices,
                         const Overrides& overrides) {
  return Reviewer(baseline, patched, choices, overrides).scenario();
}

}  // namespace tb
