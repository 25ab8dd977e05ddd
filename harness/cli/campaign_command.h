// What `run`, `ab`, `review` and `recommend --measure` share: their options, and the course of a
// campaign.
#pragma once

#include <CLI/CLI.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records/run.h"
#include "scenario/request.h"

namespace tb::cli {

struct CampaignOptions {
  std::vector<std::string> levels;
  std::vector<std::string> phases;
  std::vector<std::string> formats;
  std::vector<std::string> threads;
  std::vector<std::string> peers;           // NAME=DIR
  std::vector<std::string> engine_options;  // NAME=VALUE
  std::string engine;
  std::string model;
  std::string text;
  std::optional<int64_t> depth;
  std::string budget;
  std::string likwid_group;
  std::string require;
  std::string out;
  std::string resume;
  std::optional<uint32_t> seed;
  bool dry_run = false;
  bool json = false;
  bool markdown = false;
  bool report = false;
};

// As a run's command records it: of an absolute path, the last part alone.
std::string recorded_path(const std::filesystem::path& path);

// As a run's command records it: " --flag a,b", or nothing if there is no value.
std::string option_text(std::string_view flag, const std::vector<std::string>& values);

// --threads, --model, --budget, --out, --seed and --dry-run, which suit any scenario.
std::vector<CLI::Option*> add_measuring_options(CLI::App& app, CampaignOptions& options);

// --depth and --engine-option.
std::vector<CLI::Option*> add_engine_options(CLI::App& app, CampaignOptions& options);

// Those, and all the others.
void add_campaign_options(CLI::App& app, CampaignOptions& options);

// Throws InputError.
Overrides overrides_from(const CampaignOptions& options);

// Those that shape the measurement or the exit status, as a run's command records them.
std::string options_text(const CampaignOptions& options);

struct Campaign {
  Run run;
  std::filesystem::path folder;
};

// Plans, stores and measures a run. A dry run prints its plan instead, and returns nothing.
// `command` is the program's words up to the options, for the record.
std::optional<Campaign> measure_campaign(std::vector<Scenario> scenarios,
                                         const std::string& command,
                                         const CampaignOptions& options);

// The same, and then it prints the verdicts. Returns the exit status.
int start_campaign(std::vector<Scenario> scenarios, const std::string& command,
                   const CampaignOptions& options);

// Both are for a command that has applied some of the options itself. `command` is all its words.
std::optional<Campaign> measure_campaign(std::vector<Scenario> scenarios,
                                         const Overrides& overrides, const std::string& command,
                                         const CampaignOptions& options);
int print_outcome(const Run& run, const std::filesystem::path& folder,
                  const CampaignOptions& options);

int resume_campaign(const CampaignOptions& options);

}  // namespace tb::cli
