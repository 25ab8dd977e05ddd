// Hands a node's tasks to ggml's threads as they become free.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "ggml/plugin/internals.h"
#include "support/sizes.h"

namespace tb::plugin {

// Two cache lines, because prefetchers fetch them in pairs.
struct alignas(2 * sizes::kLine) TaskCounter {
  std::atomic<int64_t> done = 0;  // tasks of the node in hand; 0 between nodes
};

inline TaskCounter& counter_of(const ggml_threadpool* pool) {
  static std::mutex mutex;
  static auto& counters = *new std::map<const ggml_threadpool*, TaskCounter>;
  static thread_local std::pair<const ggml_threadpool*, TaskCounter*> last;
  if (last.second == nullptr || last.first != pool) {
    const std::scoped_lock lock(mutex);
    last = {pool, &counters[pool]};
  }
  return *last.second;
}

// Every thread calls it, once for a node. Each thread's first task is its own number, so that none
// starts by contending for the counter.
template <class Work>
void share_tasks(const ComputeParams& params, int64_t tasks, const Work& work) {
  TaskCounter& counter = counter_of(params.pool);
  for (int64_t task = params.thread; task < tasks;) {
    work(task);
    const int64_t earlier = counter.done.fetch_add(1, std::memory_order_relaxed);
    if (earlier + 1 == tasks) counter.done.store(0, std::memory_order_relaxed);
    task = params.threads + earlier;
  }
}

}  // namespace tb::plugin
