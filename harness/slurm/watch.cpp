#include "slurm/watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "records/run_folder.h"
#include "slurm/commands.h"
#include "support/files.h"

namespace tb::slurm {
namespace {

std::vector<std::string> lines_if_any(const std::filesystem::path& file) {
  return std::filesystem::exists(file) ? split(read_file(file), "\n") : std::vector<std::string>();
}

// What a job has left in the folder.
struct Remains {
  std::map<std::string, std::string> status;
  std::vector<std::string> log;
  bool run_is_complete = false;

  [[nodiscard]] std::string noted(const std::string& key) const {
    return status.contains(key) ? status.at(key) : "";
  }
  [[nodiscard]] bool logged(std::string_view words) const {
    return std::ranges::any_of(
        log, [&](const std::string& line) { return line.find(words) != std::string::npos; });
  }
};

Remains remains_of(const Submission& submission, const Job& job) {
  Remains remains{.log = lines_if_any(submission.file_of(job, ".log"))};
  for (const std::string& line : lines_if_any(submission.file_of(job, ".status"))) {
    if (const auto words = split(line, " "); words.size() == 2) remains.status[words[0]] = words[1];
  }
  try {
    remains.run_is_complete = load_run(submission.run_of(job)).complete;
  } catch (const InputError&) {
    remains.run_is_complete = false;
  }
  return remains;
}

// Slurm forgets a job some minutes after its end.
std::string state_from(const Remains& remains) {
  if (remains.noted("exit") == "0") return "COMPLETED";
  if (remains.logged("DUE TO TIME LIMIT")) return "TIMEOUT";
  if (remains.logged("DUE TO NODE FAILURE")) return "NODE_FAIL";
  if (remains.logged(" CANCELLED AT ")) return "CANCELLED";
  return "FAILED";
}

bool is_final(std::string_view state) {
  constexpr std::array<std::string_view, 9> kFinal = {"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                                      "DEADLINE",      "FAILED",    "NODE_FAIL",
                                                      "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  return std::ranges::count(kFinal, state) > 0;
}

std::string cause_of_failure(const Remains& remains) {
  const std::string last_words = remains.log.empty() ? "" : ": " + remains.log.back();
  if (!remains.noted("exit").empty()) return "exit status " + remains.noted("exit") + last_words;
  if (!remains.status.empty()) return "it ended without a status" + last_words;
  return "it wrote nothing; it never began, or its node does not share this folder";
}

void settle(Job& job, const std::string& state, const Remains& remains) {
  job.reason.clear();
  if (state == "COMPLETED") {
    job.fate = Fate::kComplete;
    // Slurm may keep cores for the system, or a partition may overrule --exclusive.
    if (remains.noted("cpus") != remains.noted("online") && !remains.noted("online").empty()) {
      job.reason = fmt::format("but on only {} of the node's {} CPUs", remains.noted("cpus"),
                               remains.noted("online"));
    }
  } else if (state == "TIMEOUT" || state == "DEADLINE") {
    job.fate = Fate::kTimedOut;
  } else if (state == "CANCELLED" || state == "PREEMPTED") {
    job.fate = Fate::kCancelled;
  } else {
    job.fate = Fate::kFailed;
    job.reason = state == "FAILED" ? cause_of_failure(remains) : "Slurm says " + state;
  }
}

// Reasons for pending that time does not cure.
bool is_hopeless(const std::string& reason) {
  constexpr std::array kReasons = {
      "AccountNotAllowed", "BadConstraints",     "DependencyNeverSatisfied", "InvalidAccount",
      "InvalidQOS",        "JobHeldAdmin",       "PartitionConfig",          "PartitionDown",
      "PartitionInactive", "PartitionNodeLimit", "PartitionTimeLimit",       "QOSNotAllowed"};
  return std::ranges::count(kReasons, reason) > 0 || reason.ends_with("requeued held") ||
         reason.find("PerJob") != std::string::npos;
}

// What keeps a job from getting on, other than its turn. The queue's own reason cannot tell: it
// words a busy node and a drained one alike.
std::string obstacle_to(const Job& job, const QueuedJob& queued, const std::vector<Node>& nodes) {
  if (queued.state == "COMPLETING") return "Slurm cannot end it";
  if (queued.state != "PENDING") return "";
  if (is_hopeless(queued.reason)) return "Slurm says " + queued.reason;
  std::string obstacle;
  for (const Node& node : nodes) {
    const bool fits =
        job.node.empty() ? satisfies(node.features, job.constraint) : node.name == job.node;
    if (!fits || std::ranges::count(queued.partitions, node.partition) == 0) continue;
    if (node.in_service()) return "";
    obstacle = fmt::format("{} is {}", node.name, node.state);
  }
  // Where the nodes are hidden from users, that reason is all there is.
  if (obstacle.empty() && queued.reason.find("UnavailableNodes") != std::string::npos)
    return "Slurm says " + queued.reason;
  return obstacle;
}

void pause_for(double seconds, const std::function<bool()>& interrupted) {
  for (const Stopwatch paused; paused.seconds() < seconds && !interrupted();)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

}  // namespace

void Watch::endure(Job& job, const std::string& obstacle, Fate fate) {
  if (obstacle.empty()) {
    stuck_.erase(job.name);
    return;
  }
  job.reason = obstacle;
  if (stuck_[job.name].seconds() < patience_) return;
  // By name as well, in case Slurm has given the id to another job.
  ask({"scancel", "--name=" + submission_.name, job.id});
  job.fate = fate;
}

bool Watch::look() {
  if (submission_.ended()) return true;
  const auto queue = queued_jobs(submission_.name);
  if (!queue) return false;
  const auto pends = [](const auto& entry) { return entry.second.state == "PENDING"; };
  const auto nodes = std::ranges::any_of(*queue, pends) ? list_nodes() : std::vector<Node>();

  for (Job& job : submission_.jobs) {
    if (job.ended()) continue;
    const Fate before = job.fate;
    const auto found = queue->find(job.id);
    if (found != queue->end() && !is_final(found->second.state)) {
      const QueuedJob& queued = found->second;
      job.fate = queued.state == "PENDING" ? Fate::kPending : Fate::kRunning;
      job.reason = queued.reason == "None" ? "" : queued.reason;
      endure(job, obstacle_to(job, queued, nodes), Fate::kUnavailable);
    } else {
      const Remains remains = remains_of(submission_, job);
      const std::string state = found != queue->end() ? found->second.state : state_from(remains);
      // A network file system may show the node's last writes late.
      if (state == "COMPLETED" && !remains.run_is_complete) {
        endure(job, "it has ended, but its whole run is not in this folder", Fate::kFailed);
      } else {
        settle(job, state, remains);
      }
    }
    if (job.fate != before) fmt::print(stderr, "{}: {}\n", job.target(), name_of(job.fate));
  }
  save_submission(submission_);
  return true;
}

bool Watch::wait(const std::function<bool()>& interrupted) {
  // A controller serves a whole cluster, so it is asked ever more rarely.
  constexpr double kShortestPause = 0.5;
  constexpr double kLongestPause = 30;
  const Stopwatch waited;
  Stopwatch silence;
  while (!interrupted()) {
    if (look()) {
      if (submission_.ended()) return true;
      silence.lap();
    } else if (silence.seconds() >= patience_) {
      fmt::print(stderr, "Slurm has not answered for {}\n", format_duration(silence.seconds()));
      return false;
    }
    pause_for(std::clamp(waited.seconds() / 20, kShortestPause, kLongestPause), interrupted);
  }
  return false;
}

}  // namespace tb::slurm
