#include "results/evidence.h"

namespace tb {
namespace {

const Json& stored_proof(const Run& run, const std::string& key) {
  static const Json none = Json::object();
  const auto found = run.proofs.find(key);
  return found == run.proofs.end() ? none : found->second;
}

}  // namespace

Evidence::Evidence(const Run& run)
    : run_(run), visits_(run.plan.cells.size()), uses_(run.plan.cells.size()) {
  for (const Visit& visit : run.records.visits) visits_[visit.cell].push_back(&visit);
  for (const CellFailure& each : run.records.failures)
    failures_.emplace(std::pair(each.cell, each.arm), &each);
  for (const QualityRecord& each : run.records.quality) quality_.emplace(each.cell, &each);
  for (const std::vector<Claim>* claims : {&run.plan.claims, &run.plan.controls}) {
    for (const Claim& claim : *claims) {
      for (const Comparison& each : claim.comparisons) {
        if (each.timed()) uses_[each.cell].push_back({&claim, &each});
      }
    }
  }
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
  return found == failures_.end() ? nullptr : found->second;
}

const QualityRecord* Evidence::quality(int cell) const {
  const auto found = quality_.find(cell);
  return found == quality_.end() ? nullptr : found->second;
}

const Json& proof_of(const Run& run, const std::string& arm) {
  return stored_proof(run, run.arms.at(arm).variant);
}

const Json& matrix_proof_of(const Run& run, const std::string& arm) {
  return stored_proof(run, run.arms.at(arm).matrix_variant);
}

bool requantizes(const Run& run, const std::string& id, Level level) {
  const ArmInfo& arm = run.arms.at(id);
  if (arm.exactness != Exactness::kRequantized) return false;
  if (arm.build.empty()) return true;
  const Json& proof = level == Level::kKernel ? proof_of(run, id) : matrix_proof_of(run, id);
  return proof.value("status", "") == "pass" && !proof.value("reason", "").empty();
}

std::string failed_proof(const Run& run, const std::string& arm) {
  for (const Json* proof : {&proof_of(run, arm), &matrix_proof_of(run, arm)}) {
    if (proof->value("status", "") == "fail")
      return arm + " failed its proof: " + proof->value("reason", "");
  }
  return {};
}

}  // namespace tb
