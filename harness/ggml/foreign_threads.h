// Threads that other code has started. They wait for work by spinning, OpenMP's for 10 ms or more,
// and would take the cores from the arm that is timed next.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <vector>

namespace tb {

// The kernel ids of a process's threads, the oldest first.
std::vector<int> threads_of(int pid);

// Pins each thread to a CPU if they are as many. Otherwise some come and go, and inherit their
// mask, so all get all of `cpus`.
void pin_threads(const std::vector<int>& threads, const std::vector<int>& cpus);

// Those of one library in this process. It holds them in a signal handler, which works whatever
// they wait with, and changes nothing about how they wait.
class ForeignThreads {
 public:
  ForeignThreads() = default;
  ~ForeignThreads() { release(); }
  ForeignThreads(const ForeignThreads&) = delete;
  ForeignThreads& operator=(const ForeignThreads&) = delete;

  // Releases the team, and adds to it the threads that `start` leaves behind.
  void recruit(const std::function<void()>& start);

  [[nodiscard]] std::vector<int> members() const;

  // Returns once all are asleep.
  void hold();

  void release();

  [[nodiscard]] bool held() const { return held_; }

 private:
  std::map<int, std::atomic<int>> states_;  // by thread; the handlers keep their addresses
  bool held_ = false;
};

}  // namespace tb
