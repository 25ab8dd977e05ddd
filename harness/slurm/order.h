// What the user asks of Slurm, and the batch jobs that follow from it.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "slurm/submission.h"

namespace tb::slurm {

struct Order {
  std::vector<std::string> nodes;  // lists, as Slurm writes them
  std::vector<std::string> constraints;
  std::string partition;
  std::string time;
  std::vector<std::string> sbatch_options;
  std::vector<std::string> campaign;  // each job's command, without its --out
  std::filesystem::path folder;       // empty: a new one under submissions/
};

// Throws InputError for whatever can be seen to be wrong without submitting. Writes nothing.
Submission prepare(const Order& order);

// Each job's sbatch command and script.
std::string dry_run_text(const Order& order, const Submission& submission);

// A job that Slurm refuses costs no other. But if it refuses the first for what all have in common,
// this throws InputError and leaves nothing behind.
void submit(const Order& order, Submission& submission, const std::function<bool()>& interrupted);

}  // namespace tb::slurm
