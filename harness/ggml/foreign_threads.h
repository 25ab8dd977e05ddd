// Threads that other code has started. They wait for work by spinning, OpenMP's for 10 ms or more,
// and would take the cores from the arm that is timed next.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <vector>

namespace tb {

// Gives each thread one CPU if the counts are equal. If not, the library starts and ends threads as
// it works, and new ones inherit a mask, so every thread gets all of `cpus`.
void pin_threads(const std::vector<int>& threads, const std::vector<int>& cpus);

// Those of one library in this process. It holds them in a signal handler, which works whatever
// they wait with, and changes nothing about how they wait.
class ForeignThreads {
 public:
  ~ForeignThreads() { release(); }

  // Releases them, and adds those that `start` creates.
  void add_started_by(const std::function<void()>& start);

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
