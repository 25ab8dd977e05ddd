#include "fuzz/run_seeds.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "fuzz/target.h"
#include "helpers/fixtures.h"
#include "records/run_folder.h"
#include "support/files.h"
#include "support/json_text.h"

namespace tb::fuzz {
namespace {

// Between them they have every level, counters, quality, ggml builds and arms that could not run.
constexpr const char* kSeedRuns[] = {"quick-smollm2", "ggml-builds", "without-avx2"};

constexpr int kSeedPasses = 2;  // the fewest that give a verdict

// Keeps the headline cells of one claim, and returns their new numbers by their old.
std::map<int, int> keep_claim(Plan& plan, Claim claim) {
  std::erase_if(claim.comparisons, [](const Comparison& each) { return !each.headline(); });
  std::map<int, int> numbers;
  std::vector<Cell> cells;
  cells.reserve(claim.comparisons.size());
  for (Comparison& comparison : claim.comparisons) {
    cells.push_back(plan.cells[comparison.cell]);
    comparison.cell = numbers[comparison.cell] = static_cast<int>(cells.size()) - 1;
  }
  std::erase_if(plan.controls, [&](const Claim& control) {
    return !numbers.contains(control.comparisons.front().cell);
  });
  for (Claim& control : plan.controls) {
    control.comparisons.front().cell = numbers[control.comparisons.front().cell];
  }
  plan.cells = std::move(cells);
  plan.claims = {std::move(claim)};
  return numbers;
}

void drop_unused(Run& run) {
  const Claim& claim = run.plan.claims.front();
  std::set<std::string> arms = {claim.baseline, claim.candidate};
  for (const Cell& cell : run.plan.cells) {
    for (const CellArm& arm : cell.arms) arms.insert(arm.id);
  }
  std::erase_if(run.arms, [&](const auto& arm) { return !arms.contains(arm.first); });
  std::set<std::string> variants;
  for (const auto& [id, arm] : run.arms) variants.insert({arm.variant, arm.matrix_variant});
  std::erase_if(run.proofs, [&](const auto& proof) { return !variants.contains(proof.first); });
  for (ScenarioInfo& scenario : run.scenarios) scenario.text.clear();
}

std::string sample_lines(const Records& records, const std::map<int, int>& cells) {
  std::string lines = records.roofs.empty() ? "" : record_line(records.roofs.front());
  for (Visit visit : records.visits) {
    if (visit.pass >= kSeedPasses || !cells.contains(visit.cell)) continue;
    visit.cell = cells.at(visit.cell);
    for (ArmSamples& arm : visit.arms) arm.ns.resize(std::min<size_t>(arm.ns.size(), 2));
    lines += record_line(std::move(visit));
  }
  for (QualityRecord quality : records.quality) {
    if (!cells.contains(quality.cell)) continue;
    quality.cell = cells.at(quality.cell);
    lines += record_line(quality);
  }
  return lines;
}

std::string run_line(const std::filesystem::path& folder) {
  return json_line(Json::parse(read_file(folder / "run.json")));
}

std::string seed_of(Run run, const Claim& claim) {
  const std::map<int, int> cells = keep_claim(run.plan, claim);
  drop_unused(run);
  const std::string samples = sample_lines(std::exchange(run.records, {}), cells);
  run.complete = false;
  return json_line(Json::parse(run_document(run, {}))) + samples;
}

}  // namespace

std::vector<std::string> run_seeds() {
  std::vector<std::string> seeds;
  for (const char* name : kSeedRuns) {
    const Run run = load_run(test::source_dir() / "tests/records/schema1" / name);
    seeds.push_back(seed_of(run, run.plan.claims.front()));
    seeds.push_back(seed_of(run, run.plan.claims.back()));
  }
  // The archive has none of these records.
  seeds.push_back(
      seeds.front() + record_line(CellFailure{0, 1, "crashed"}) +
      record_line(LikwidRecord{0, 0, true, 10, 0.5, {{"CYCLES", 1e6}}, {{"CPI", 1, 1}}}));
  // And one for the migration.
  seeds.push_back(replaced(run_line(test::source_dir() / "tests/records/schema1/quick-smollm2"),
                           R"("complete":true)", R"("complete":false)"));
  return seeds;
}

}  // namespace tb::fuzz
