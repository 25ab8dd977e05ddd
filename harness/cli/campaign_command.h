// What `run`, `ab` and `recommend --measure` share: their options, and the course of a campaign.
#pragma once

#include <CLI/CLI.hpp>

#include <optional>
#include <string>
#include <vector>

#include "scenario/scenario.h"

namespace tb::cli {

struct CampaignOptions {
  std::vector<std::string> levels;
  std::vector<std::string> phases;
  std::vector<std::string> formats;
  std::vector<std::string> threads;
  std::vector<std::string> peers;  // NAME=DIR
  std::string model;
  std::string budget;
  std::string likwid_group;
  std::string require;
  std::string out;
  std::string resume;
  std::optional<uint32_t> seed;
  bool dry_run = false;
  bool json = false;
  bool report = false;
};

// As a run's command records it: of an absolute path, the last part alone.
std::string recorded_path(const std::filesystem::path& path);

// --threads, --model, --budget, --out, --seed and --dry-run, which suit any scenario.
std::vector<CLI::Option*> add_measuring_options(CLI::App& app, CampaignOptions& options);

// Those, and all the others.
void add_campaign_options(CLI::App& app, CampaignOptions& options);

// `command` is the program's words up to the options, for the record. Returns the exit status.
int start_campaign(std::vector<Scenario> scenarios, const std::string& command,
                   const CampaignOptions& options);

// The same without printing the verdicts. Returns the finished run's folder.
std::filesystem::path measure_campaign(std::vector<Scenario> scenarios, const std::string& command,
                                       const CampaignOptions& options);

int resume_campaign(const CampaignOptions& options);

}  // namespace tb::cli
