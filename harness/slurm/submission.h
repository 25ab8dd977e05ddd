// One campaign sent to Slurm as a job per node or constraint, and the folder that gathers its runs:
//   submission.json   runs/<job>/   jobs/<job>.sh, .log and .status
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "support/enum_names.h"

namespace tb::slurm {

// A job has ended with any fate after kRunning.
enum class Fate : uint8_t {
  kPending,
  kRunning,
  kComplete,
  kFailed,
  kCancelled,
  kTimedOut,
  kNotSubmitted,
  kUnavailable,
};
constexpr auto enum_names(Fate /*unused*/) {
  return names("pending", "running", "complete", "failed", "cancelled", "timed_out",
               "not_submitted", "unavailable");
}

struct Job {
  std::string name;  // of its files
  std::string node;  // either this or the constraint
  std::string constraint;
  std::string id;
  Fate fate = Fate::kNotSubmitted;
  std::string reason;

  [[nodiscard]] bool ended() const { return fate > Fate::kRunning; }
  [[nodiscard]] const std::string& target() const { return node.empty() ? constraint : node; }
};

struct Submission {
  std::filesystem::path folder;
  std::string name;  // of all its jobs in Slurm, and of no others
  std::vector<Job> jobs;

  [[nodiscard]] bool ended() const { return std::ranges::all_of(jobs, &Job::ended); }
  [[nodiscard]] std::filesystem::path run_of(const Job& job) const {
    return folder / "runs" / job.name;
  }
  [[nodiscard]] std::filesystem::path file_of(const Job& job, const char* extension) const {
    return folder / "jobs" / (job.name + extension);
  }
};

// Throws InputError for a folder that holds no submission, or a damaged one.
Submission load_submission(const std::filesystem::path& folder);
void save_submission(const Submission& submission);

// Each job's fate, and the command that compares the runs that can be read.
std::string outcome_text(const Submission& submission);
std::string outcome_json(const Submission& submission);

}  // namespace tb::slurm
