#include "judge/evidence.h"

#include <fmt/format.h>

#include "judge/quality_result.h"

namespace tb {
namespace {

const Proof& stored_proof(const Run& run, const std::string& key) {
  static const Proof none;
  const auto found = run.proofs.find(key);
  return found == run.proofs.end() ? none : found->second;
}

// Of a whole build: its arms for single formats. It is wrong if one of them is.
std::vector<std::string> parts_of(const Run& run, const std::string& arm) {
  const ArmInfo& whole = run.arms.at(arm);
  if (!whole.is_whole_build()) return {};
  std::vector<std::string> parts;
  for (const auto& [id, other] : run.arms) {
    ArmId code = other.id.code();
    code.format = kAllFormats;
    if (!other.is_whole_build() && code == whole.id.code()) parts.push_back(id);
  }
  return parts;
}

}  // namespace

Evidence::Evidence(const Run& run)
    : run_(run), visits_(run.plan.cells.size()), uses_(run.plan.cells.size()) {
  for (const Visit& visit : run.records.visits) visits_[visit.cell].push_back(&visit);
  for (const CellFailure& each : run.records.failures) add(each);
  for (const QualityRecord& each : run.records.quality) quality_.emplace(each.cell, &each);
  std::map<const Claim*, const Target*> targets;
  for (const Target& target : run.plan.targets) {
    for (const int claim : target.claims) targets[&run.plan.claims[claim]] = &target;
  }
  for (const std::vector<Claim>* claims : {&run.plan.claims, &run.plan.controls}) {
    for (const Claim& claim : *claims) {
      for (const Comparison& each : claim.comparisons) {
        if (claims == &run.plan.claims) comparisons_.push_back(&each);
        if (each.timed()) uses_[each.cell].push_back({&claim, &each, targets[&claim]});
      }
    }
  }
  for (const auto& [cell, record] : quality_) {
    for (const CellFailure& each : quality_failures(*this, cell)) add(each);
  }
}

void Evidence::add(const CellFailure& failure) {
  failures_.emplace(std::pair(failure.cell, failure.arm), failure);
  if (failure.arm < 0) return;
  const std::string& arm = run_.plan.cells[failure.cell].arms[failure.arm].id;
  variant_failures_.emplace(run_.arms.at(arm).variant, failure);
}

std::vector<double> Evidence::log_ratios(int cell, int baseline, int candidate) const {
  std::vector<double> ratios;
  for (const Visit* visit : visits_[cell]) {
    const std::vector<double>& first = visit->arms[baseline].ns;
    const std::vector<double>& second = visit->arms[candidate].ns;
    if (!first.empty() && !second.empty()) ratios.push_back(median_log_ratio(first, second));
  }
  return ratios;
}

std::vector<const ArmSamples*> Evidence::samples(int cell, int arm) const {
  std::vector<const ArmSamples*> found;
  for (const Visit* visit : visits_[cell]) {
    if (!visit->arms[arm].ns.empty()) found.push_back(&visit->arms[arm]);
  }
  return found;
}

const CellFailure* Evidence::failure(int cell, int arm) const {
  const auto found = failures_.find({cell, arm});
  if (found != failures_.end()) return &found->second;
  return arm < 0 ? nullptr : failure_of(run_.plan.cells[cell].arms[arm].id);
}

const CellFailure* Evidence::failure_of(const std::string& arm) const {
  if (variant_failures_.empty()) return nullptr;
  const auto found = variant_failures_.find(run_.arms.at(arm).variant);
  return found == variant_failures_.end() ? nullptr : &found->second;
}

const QualityRecord* Evidence::quality(int cell) const {
  const auto found = quality_.find(cell);
  return found == quality_.end() ? nullptr : found->second;
}

const Proof& proof_of(const Run& run, const std::string& arm) {
  return stored_proof(run, run.arms.at(arm).variant);
}

const Proof& matrix_proof_of(const Run& run, const std::string& arm) {
  return stored_proof(run, run.arms.at(arm).matrix_variant);
}

bool requantizes(const Run& run, const std::string& id, Level level) {
  const bool at_kernel = proof_of(run, id).requantizes;
  const bool above = matrix_proof_of(run, id).requantizes;
  if (at_kernel || above) return level == Level::kKernel ? at_kernel : above;
  return run.arms.at(id).exactness == Exactness::kRequantized;  // its activations, at every level
}

std::string failed_proof(const Run& run, const std::string& arm) {
  for (const Proof* proof : {&proof_of(run, arm), &matrix_proof_of(run, arm)}) {
    if (proof->status == ProofStatus::kFail) return arm + " failed its proof: " + proof->reason;
  }
  return {};
}

std::string why_wrong(const Evidence& evidence, const std::string& arm) {
  const Run& run = evidence.run();
  const CellFailure* failure = evidence.failure_of(arm);
  if (failure == nullptr) {
    std::string reason = failed_proof(run, arm);
    for (const std::string& part : parts_of(run, arm)) {
      if (reason.empty()) reason = why_wrong(evidence, part);
    }
    return reason;
  }
  const Cell& cell = run.plan.cells[failure->cell];
  const std::string& culprit = cell.arms[failure->arm].id;
  return fmt::format("{} {}; seen {}at {}, {}: {}",
                     culprit == arm ? arm : arm + " is the variant of " + culprit + ", which",
                     failure->reason, run.scenarios.size() > 1 ? "in " + cell.scenario + " " : "",
                     name_of(cell.workload.level()), name_of(cell.workload.phase),
                     label(cell.workload));
}

}  // namespace tb
