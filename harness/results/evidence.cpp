#include "results/evidence.h"

#include <algorithm>

namespace tb {
namespace {

const Json& stored_proof(const Run& run, const std::string& key) {
  static const Json none = Json::object();
  const auto found = run.proofs.find(key);
  return found == run.proofs.end() ? none : found->second;
}

}  // namespace

Evidence::Evidence(const Run& run) : run_(run), visits_(run.plan.cells.size()) {
  for (const Visit& visit : run.records.visits) visits_[visit.cell].push_back(&visit);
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
  for (const CellFailure& each : run_.records.failures) {
    if (each.cell == cell && each.arm == arm) return &each;
  }
  return nullptr;
}

const QualityRecord* Evidence::quality(int cell) const {
  const auto found = std::ranges::find(run_.records.quality, cell, &QualityRecord::cell);
  return found == run_.records.quality.end() ? nullptr : &*found;
}

const Json& proof_of(const Run& run, const std::string& arm) {
  return stored_proof(run, run.arms.at(arm).variant);
}

const Json& matrix_proof_of(const Run& run, const std::string& arm) {
  return stored_proof(run, run.arms.at(arm).matrix_variant);
}

std::string failed_proof(const Run& run, const std::string& arm) {
  for (const Json* proof : {&proof_of(run, arm), &matrix_proof_of(run, arm)}) {
    if (proof->value("status", "") == "fail")
      return arm + " failed its proof: " + proof->value("reason", "");
  }
  return {};
}

}  // namespace tb
