#include "review/subjects.h"

#include <algorithm>
#include <set>

namespace tb {
namespace {

// One function may hold the code of many formats, which its vector instructions tell apart.
using CodeChange = std::pair<std::string, uint64_t>;

std::set<CodeChange> changes_in(std::span<const Difference* const> differences) {
  std::set<CodeChange> changes;
  for (const Difference* each : differences)
    changes.insert(each->functions.begin(), each->functions.end());
  return changes;
}

std::set<std::string> functions_of(const Subject& subject) {
  std::set<std::string> names;
  for (const auto& [phase, differences] : subject.phases) {
    for (const auto& [name, change] : changes_in(differences)) names.insert(name);
  }
  return names;
}

bool has_other_results(std::span<const Difference* const> differences) {
  return !std::ranges::all_of(differences, &Difference::same_results);
}

std::vector<Subject> grouped(std::span<const Difference> differences) {
  std::vector<Subject> subjects;
  const auto key = [](const Subject& each) {
    return std::tie(each.op, each.format, each.of_weights, each.repack);
  };
  for (const Difference& difference : differences) {
    const Probe& probe = difference.probe;
    const bool of_weights = probe.route != Probe::Route::kOp;
    const Subject own{probe.op(), probe.workload.format, of_weights, probe.repack || !of_weights};
    auto subject = std::ranges::find(subjects, key(own), key);
    if (subject == subjects.end()) subject = subjects.insert(subject, own);
    subject->phases[probe.workload.phase].push_back(&difference);
    subject->repeatable = subject->repeatable && (of_weights || difference.repeatable);
    subject->crashes = subject->crashes || difference.crashes;
  }
  for (Subject& dense : subjects) {
    dense.experts_crash =
        dense.op == kMulMat && std::ranges::any_of(subjects, [&](const Subject& each) {
          return each.crashes && each.op == kMulMatId && each.format == dense.format &&
                 each.repack == dense.repack;
        });
  }
  return subjects;
}

bool computes_otherwise(const Difference& each) {
  return !each.same_results || !each.same_arithmetic;
}

bool has_other_vector_code(const Difference& each) {
  return std::ranges::any_of(each.functions,
                             [](const auto& function) { return function.second != 0; });
}

// A patch is about the subjects that compute otherwise, or failing that about other vector code.
void mark_incidental(std::vector<Subject>& subjects, std::span<const Difference> all) {
  const auto is_central =
      std::ranges::any_of(all, computes_otherwise) ? computes_otherwise : has_other_vector_code;
  if (std::ranges::none_of(all, is_central)) return;
  std::set<std::string> central;  // their functions
  for (Subject& subject : subjects) {
    subject.incidental = true;
    for (const auto& [phase, differences] : subject.phases) {
      for (const Difference* each : differences)
        subject.incidental = subject.incidental && !is_central(*each);
    }
    if (!subject.incidental) central.merge(functions_of(subject));
  }
  for (Subject& subject : subjects) {
    const std::set<std::string> own = functions_of(subject);
    const auto shared =
        std::ranges::count_if(own, [&](const std::string& name) { return central.contains(name); });
    subject.incidental = subject.incidental && shared > 0;
    subject.only_shared_code = subject.incidental && shared == std::ssize(own);
  }
}

// Dense products first, as what most models run, and each by the route that builds take by default.
void sort_by_weight(std::vector<Subject>& subjects) {
  std::multimap<std::tuple<bool, bool, bool, int64_t, bool, bool>, Subject> ranked;
  for (Subject& subject : subjects) {
    int64_t changes = 0;
    bool same_results = true;
    for (const auto& [phase, differences] : subject.phases) {
      changes = std::max(changes, std::ssize(changes_in(differences)));
      same_results = same_results && !has_other_results(differences);
    }
    const std::tuple rank(subject.incidental, subject.op == kMulMatId, same_results, -changes,
                          !subject.of_weights, !subject.repack);
    ranked.emplace(rank, std::move(subject));
  }
  subjects.clear();
  for (auto& [rank, subject] : ranked) subjects.push_back(std::move(subject));
}

}  // namespace

std::vector<Subject> choose_subjects(std::span<const Difference> differences,
                                     SubjectChoice choice) {
  std::vector<Subject> subjects = grouped(differences);
  mark_incidental(subjects, differences);
  sort_by_weight(subjects);
  std::map<Phase, std::set<CodeChange>> timed;
  std::set<std::pair<Phase, std::string>> timed_formats;  // of weights
  for (Subject& subject : subjects) {
    if (!subject.repeatable) continue;
    const bool is_wanted =
        subject.crashes || (choice.every_product && subject.of_weights && !subject.incidental);
    if (subject.incidental && !choice.incidental) subject.phases.clear();
    std::erase_if(subject.phases, [&](const auto& entry) {
      const auto& [phase, own] = entry;
      // Experts run the dense product's code on other batches, so functions alone tell.
      const bool follows_dense =
          subject.op == kMulMatId && timed_formats.contains({phase, subject.format});
      const std::set<CodeChange> changes = changes_in(own);
      const bool covered = std::ranges::all_of(changes, [&](const CodeChange& change) {
        return timed[phase].contains(follows_dense ? CodeChange{change.first, 0} : change);
      });
      if (covered && (follows_dense || !has_other_results(own)) && !is_wanted) return true;
      for (const CodeChange& change : changes) timed[phase].insert({change, {change.first, 0}});
      if (subject.of_weights) timed_formats.emplace(phase, subject.format);
      return false;
    });
  }
  return subjects;
}

}  // namespace tb
