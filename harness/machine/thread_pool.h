// Pinned threads that spin between tasks and sleep when parked.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace tb {

// The calling thread is thread 0. It is pinned while the pool lives and then gets its mask back.
class ThreadPool {
 public:
  explicit ThreadPool(const std::vector<int>& cpus);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] int size() const;

  // Calls work(thread) once on every thread and returns when all are done. `work` must not throw.
  template <class Work>
  void run(const Work& work) {
    dispatch([](const void* context, int thread) { (*static_cast<const Work*>(context))(thread); },
             &work);
  }

  // Calls work(task, thread) for each task in [0, count). Idle threads take the next task.
  template <class Work>
  void for_each(int64_t count, const Work& work) {
    dispatch_tasks(
        count,
        [](const void* context, int64_t task, int thread) {
          (*static_cast<const Work*>(context))(task, thread);
        },
        &work);
  }

  // Returns once the workers are asleep. The next call of `run` or `for_each` wakes them.
  void park();

  // Kernel thread ids, for per-thread counters.
  [[nodiscard]] std::vector<int> thread_ids() const;

 private:
  void dispatch(void (*work)(const void*, int), const void* context);
  void dispatch_tasks(int64_t count, void (*work)(const void*, int64_t, int), const void* context);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tb
