#include "render/review_words.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "judge/evidence.h"
#include "judge/figures.h"

namespace tb {
namespace {

std::string fault_sentence(const Run& run, const Verdicts& verdicts, int index) {
  const ClaimVerdict& claim = verdicts.claims[index];
  const bool baseline_too = !why_wrong(Evidence(run), claim.baseline).empty();
  const char* who = verdicts.cells_of(index).front().only_baseline_wrong
                        ? "The baseline is wrong, and the patched build passed what was checked"
                    : baseline_too ? "Both builds are wrong"
                                   : "The patched build is wrong";
  return fmt::format("{}: {}", who, claim.why);
}

// A claim's deepest figure speaks for it, and so does a loss in any cell.
std::vector<const CellVerdict*> telling_cells(std::span<const CellVerdict> cells) {
  std::vector<const CellVerdict*> telling;
  const CellVerdict* deepest = nullptr;
  for (const CellVerdict& cell : cells) {
    if (cell.headline() && cell.ratio) deepest = &cell;
  }
  for (const CellVerdict& cell : cells) {
    if (&cell == deepest || cell.verdict == Verdict::kLoss) telling.push_back(&cell);
  }
  return telling;
}

std::string cell_phrase(const Run& run, const ClaimVerdict& claim, const CellVerdict& cell) {
  const Workload& w = cell.workload;
  std::string where =
      w.level() == Level::kModel ? "in " + test_name(w) : "at " + counted(w.tokens, "token");
  if (w.op() != nullptr && !cell.headline() && w.op()->depth > 0)
    where += fmt::format(" and depth {}", w.op()->depth);
  if (w.level() == Level::kKernel) where += " on one thread";
  return fmt::format("{} {}x {}", review_title(run, claim), ratio_figure(*cell.ratio), where);
}

std::string build_line(const char* role, const ReviewedBuild& build) {
  const bool named_by_commit = build.commit.empty() || build.commit.starts_with(build.name);
  return fmt::format("{:10}{}{} ({})\n", role, build.name,
                     named_by_commit ? "" : " at " + build.commit, build.build);
}

}  // namespace

std::string test_name(const Workload& workload) {
  const int64_t depth = workload.model().depth;
  return fmt::format("{}{}{}", workload.phase == Phase::kDecode ? "tg" : "pp", workload.tokens,
                     depth > 0 ? fmt::format(" @ d{}", depth) : "");
}

std::string modes_text(const Run& run, const std::string& arm) {
  const std::vector<std::string>& modes = run.arms.at(arm).id.modes;
  return modes.empty() ? "" : fmt::format(" ({})", fmt::join(modes, ", "));
}

std::string review_title(const Run& run, const ClaimVerdict& claim) {
  return subject_text(claim) + modes_text(run, claim.candidate);
}

std::vector<std::string> review_result(const Run& run, const Verdicts& verdicts) {
  const Review& review = *run.review;
  std::vector<std::string> sentences;
  std::map<Verdict, std::vector<std::string>> phrases;
  std::set<std::string> faults;
  for (int index = 0; index < std::ssize(verdicts.claims); ++index) {
    const ClaimVerdict& claim = verdicts.claims[index];
    if (claim.outcome == Outcome::kWrong && faults.insert(claim.why).second)
      sentences.push_back(fault_sentence(run, verdicts, index));
    if (claim.outcome == Outcome::kNotRun)
      phrases[Verdict::kNotRun].push_back(review_title(run, claim) + " in " + name_of(claim.phase));
    for (const CellVerdict* cell : telling_cells(verdicts.cells_of(index)))
      phrases[cell->verdict].push_back(cell_phrase(run, claim, *cell));
  }
  for (const auto& [verdict, opening] : {std::pair(Verdict::kLoss, "Slower"),
                                         {Verdict::kWin, "Faster"},
                                         {Verdict::kTie, "As fast as before"},
                                         {Verdict::kInconclusive, "Too close to tell"},
                                         {Verdict::kNotRun, "Not run"}}) {
    if (phrases.contains(verdict))
      sentences.push_back(fmt::format("{}: {}", opening, fmt::join(phrases[verdict], "; ")));
  }
  if (review.changed.empty()) {
    sentences.push_back(fmt::format(
        "No op that was probed has changed: both builds execute the same instructions, with the "
        "same results, in {} of {}",
        counted(review.probes, "call"),
        review.model.empty() ? "every type and the usual ops" : "the ops of " + review.model));
  }
  return sentences;
}

std::vector<std::string> changed_ops(const Review& review) {
  std::map<std::string, std::vector<std::string>> formats;
  for (const ChangedOp& change : review.changed) formats[change.op].push_back(change.format);
  std::vector<std::string> phrases;
  phrases.reserve(formats.size());
  for (const auto& [op, names] : formats) phrases.push_back(op + " of " + some_of(names));
  return phrases;
}

std::vector<std::string> review_gaps(const Review& review) {
  std::map<std::string, std::vector<std::string>> untimed;
  for (const ChangedOp& change : review.changed) {
    if (!change.not_timed.empty())
      untimed[change.not_timed].push_back(change.op + " " + change.format);
  }
  std::vector<std::string> sentences = review.uncompared;
  for (const auto& [reason, names] : untimed)
    sentences.push_back(fmt::format("Changed but not timed, as {}: {}", reason, some_of(names)));
  for (const auto& [reason, names] : review.unreached)
    sentences.push_back(
        fmt::format("Changed but never reached, as {}: {}", reason, some_of(names)));
  return sentences;
}

std::string review_opening(const Run& run, const Verdicts& verdicts) {
  const Review& review = *run.review;
  std::string text =
      build_line("Baseline", review.baseline) + build_line("Patched", review.patched) + "\n";
  for (const std::string& sentence : review_result(run, verdicts)) text += sentence + "\n";
  std::set<std::string> functions;
  for (const ChangedOp& change : review.changed)
    functions.insert(change.functions.begin(), change.functions.end());
  if (!review.changed.empty())
    text += fmt::format("\nChanged: {}\n", fmt::join(changed_ops(review), "; "));
  if (!functions.empty()) text += "  in " + some_of(functions) + "\n";
  for (const std::string& sentence : review_gaps(review)) text += sentence + "\n";
  return text;
}

}  // namespace tb
