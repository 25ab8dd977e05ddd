#include "judge/findings/choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/figures.h"
#include "judge/findings/standing.h"
#include "records/tiers.h"

namespace tb {
namespace {

// An undecided ratio below this may turn into a loss when it is measured again.
constexpr double kLeastSafeRatio = 0.99;

auto tier_rank(const std::string& tier) {
  return std::ranges::find(all_tiers(), tier, &Tier::name) - all_tiers().begin();
}

// The less a kernel asks of a CPU and of the code around it, the earlier.
auto simplicity(const Contender& contender) {
  const ArmInfo& info = *contender.info;
  return std::tuple(info.features.size(), tier_rank(info.tier), info.exactness,
                    info.layout != "plain", info.id.kernel != "dot", contender.id.size(),
                    contender.id);
}

class Chooser {
 public:
  Chooser(const Contest& contest, std::span<const Dispatched> order, Exactness least_exact)
      : contest_(contest), only_exact_(least_exact == Exactness::kExact) {
    const auto pick = std::ranges::find_if(order, [&](const Dispatched& each) {
      return each.exactness <= least_exact && !contest.wrong.contains({each.id, each.source_hash});
    });
    if (pick != order.end()) pick_ = &*pick;

    // A source that has been replaced is never named, but its wins still count against others.
    std::vector<size_t> rivals;
    for (size_t arm = 0; arm < contest.contenders.size(); ++arm) {
      const Contender& contender = contest.contenders[arm];
      if (contender.shippable && contender.info->exactness <= least_exact &&
          !contest.meetings[arm].empty()) {
        rivals.push_back(arm);
      }
    }
    leads_ = leads_in(contest, rivals);
    for (const size_t arm : rivals) {
      const Contender& contender = contest.contenders[arm];
      if (contender.outdated) continue;
      any_can_ship_ = true;
      if (pick_ != nullptr && contender.id == pick_->id) incumbent_ = arm;
      if (leads_[arm].empty()) leaders_.push_back(arm);
    }
    std::ranges::sort(leaders_, {}, [&](size_t arm) {
      return std::pair(simplicity(contest.contenders[arm]), arm);
    });
  }

  [[nodiscard]] Choice choice() const {
    if (!any_can_ship_) {
      return {.notes = {fmt::format("no {}arm that could ship has been paired with another",
                                    only_exact_ ? "exact " : "")}};
    }
    if (pick_ == nullptr) return undecided("this build cannot tell what dispatch picks there");
    if (incumbent_ && leads_[*incumbent_].empty()) {
      Choice kept{incumbent_};
      if (const auto others = leaders_unmet_by(*incumbent_); !others.empty()) {
        kept.notes.push_back(
            fmt::format("it is dispatch's pick, but has not met {}", some_of(others)));
      }
      return kept;
    }
    for (const size_t arm : leaders_) {
      if (!may_replace_pick(arm)) continue;
      const std::vector<std::string> others = leaders_unmet_by(arm);
      if (others.empty()) return {arm};
      return undecided(fmt::format("{} has not met {}", name(arm), some_of(others)));
    }
    if (!incumbent_) {
      return undecided(fmt::format("dispatch picks {}, which has not been measured{}", pick_->id,
                                   has_earlier_source() ? " since its source changed" : ""));
    }
    return undecided(doubt_about_incumbent(*incumbent_));
  }

 private:
  [[nodiscard]] std::string name(size_t arm) const { return contender_name(contest_, arm); }

  [[nodiscard]] bool has_earlier_source() const {
    return std::ranges::count(contest_.contenders, pick_->id, &Contender::id) > 0;
  }

  [[nodiscard]] std::vector<std::string> leaders_unmet_by(size_t arm) const {
    std::vector<std::string> names;
    for (const size_t other : leaders_) {
      if (contest_.contenders[other].id != contest_.contenders[arm].id &&
          !contest_.meetings[arm].contains(other)) {
        names.push_back(name(other));
      }
    }
    return names;
  }

  // Why `arm` cannot be trusted to be faster than dispatch's pick; empty if it can.
  [[nodiscard]] std::string obstacle(size_t arm, size_t incumbent) const {
    if (std::string doubt = why_maybe_slower(contest_, arm, incumbent); !doubt.empty())
      return doubt;
    const Pairing* setback = setback_in(contest_.meetings[incumbent].at(arm));
    if (setback == nullptr || setback->verdict != Verdict::kLoss ||
        setback->level() == Level::kKernel) {
      return "it has no settled win at gemm or model";
    }
    if (contest_.contenders[incumbent].info->source_hash != pick_->source_hash)
      return "this build has another source of " + pick_->id;
    return {};
  }

  [[nodiscard]] bool may_replace_pick(size_t arm) const {
    // The exact variants that dispatch knows are plain loops, which it ranks below any higher tier.
    if (only_exact_ && tier_rank(contest_.contenders[arm].info->tier) > tier_rank(pick_->tier)) {
      return true;
    }
    return incumbent_ && obstacle(arm, *incumbent_).empty();
  }

  [[nodiscard]] std::string doubt_about_incumbent(size_t incumbent) const {
    const Lead lead = std::ranges::min(leads_[incumbent], {}, [&](const Lead& each) {
      return std::tuple(each.setback == nullptr, contest_.contenders[each.rival].outdated,
                        !leads_[each.rival].empty());
    });
    const std::string opening =
        fmt::format("{} seems faster than dispatch's {}", name(lead.rival), pick_->id);
    if (lead.setback == nullptr) return opening + ", but only by way of other arms";
    std::string but = obstacle(lead.rival, incumbent);
    if (but.empty()) {
      but = leads_[lead.rival].empty() ? "its source has changed since"
                                       : "it is behind " + name(leads_[lead.rival].front().rival);
    }
    return fmt::format("{} ({:.2f}x at {}), but {}", opening, 1 / lead.setback->ratio.value,
                       name_of(lead.setback->level()), but);
  }

  [[nodiscard]] Choice undecided(std::string why) const {
    Choice result{.notes = {std::move(why)}};
    const auto add = [&](const std::string& id) {
      if (std::ranges::count(result.unsettled, id) == 0) result.unsettled.push_back(id);
    };
    if (pick_ != nullptr) add(pick_->id);
    for (const size_t arm : leaders_) add(contest_.contenders[arm].id);
    if (incumbent_) {
      for (const Lead& lead : leads_[*incumbent_]) add(contest_.contenders[lead.rival].id);
    }
    return result;
  }

  const Contest& contest_;
  bool only_exact_;
  bool any_can_ship_ = false;
  const Dispatched* pick_ = nullptr;  // dispatch's first that is exact enough, and not wrong
  std::optional<size_t> incumbent_;   // the contender that is that pick
  std::vector<std::vector<Lead>> leads_;
  std::vector<size_t> leaders_;  // those that could be named and are behind none, simplest first
};

}  // namespace

std::string why_maybe_slower(const Contest& contest, size_t arm, size_t other) {
  const auto met = contest.meetings[arm].find(other);
  if (met == contest.meetings[arm].end()) return "these sources of the two have not met";
  for (const auto& [level, pairing] : met->second) {
    if (pairing.ever_lost && pairing.verdict != Verdict::kLoss)
      return fmt::format("cells at {} disagree", name_of(level));
    if (pairing.verdict != Verdict::kTie && pairing.ratio.value < kLeastSafeRatio)
      return fmt::format("it runs at {:.2f}x at {}", pairing.ratio.value, name_of(level));
  }
  return {};
}

Choice choose(const Contest& contest, std::span<const Dispatched> dispatch_order,
              Exactness least_exact) {
  return Chooser(contest, dispatch_order, least_exact).choice();
}

}  // namespace tb
