// Pinned threads that spin between tasks and sleep when parked.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

namespace tb {

inline constexpr const char* kNoThreadMessage =
    "a thread cannot start: address space or processes ran out (see `ulimit -v` and `ulimit -u`)";

// The calling thread is thread 0. It is pinned while the pool lives and then gets its mask back.
class ThreadPool {
 public:
  explicit ThreadPool(const std::vector<int>& cpus);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] int size() const { return static_cast<int>(thread_ids_.size()); }

  // Calls work(thread) once on every thread and returns when all are done. `work` must not throw.
  template <class Work>
  void run(const Work& work) {
    dispatch([](const void* context, int thread) { (*static_cast<const Work*>(context))(thread); },
             &work);
  }

  // Calls work(task, thread) for each task in [0, count). Idle threads take the next task.
  template <class Work>
  void for_each(int64_t count, const Work& work) {
    const int threads = size();
    if (count <= 1 || threads == 1) {
      for (int64_t task = 0; task < count; ++task) work(task, 0);
      return;
    }
    // Each thread's first task is its own number, so that none starts by contending for the
    // counter.
    struct alignas(kApart) {
      std::atomic<int64_t> task;
    } next{threads};
    run([&next, &work, count, threads](int thread) {
      for (int64_t task = thread; task < count;) {
        work(task, thread);
        task = count <= threads ? count : next.task.fetch_add(1, std::memory_order_relaxed);
      }
    });
  }

  // Returns once the workers are asleep. The next call of `run` or `for_each` wakes them.
  void park();

  // Kernel thread ids, for per-thread counters.
  [[nodiscard]] std::vector<int> thread_ids() const { return thread_ids_; }

 private:
  // Two cache lines, because prefetchers fetch them in pairs.
  static constexpr size_t kApart = 128;

  void dispatch(void (*work)(const void*, int), const void* context);

  std::vector<int> thread_ids_;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tb
