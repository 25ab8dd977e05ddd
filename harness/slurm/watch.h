// Follows a submission's jobs to their ends.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "slurm/submission.h"
#include "support/stopwatch.h"

namespace tb::slurm {

class Watch {
 public:
  // A job that cannot get on, as on a node that is down, is given up after `patience_seconds`.
  // One that waits for its turn never is.
  Watch(Submission& submission, double patience_seconds)
      : submission_(submission), patience_(patience_seconds) {}

  // Brings the fates up to date and saves them. False if Slurm does not answer.
  bool look();

  // Looks until all jobs have ended. False if it was interrupted, or Slurm stayed silent.
  bool wait(const std::function<bool()>& interrupted);

 private:
  // Gives the job up, with `fate`, once it has had an obstacle at every look for too long.
  void endure(Job& job, const std::string& obstacle, Fate fate);

  Submission& submission_;
  double patience_;
  std::map<std::string, Stopwatch> stuck_;  // by the job's name
};

}  // namespace tb::slurm
