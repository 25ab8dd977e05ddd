// The NUMA nodes from which Linux takes a thread's new pages. The threads and processes that it
// starts inherit them. The plug-in uses this too, and so it needs no library.
#pragma once

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bitset>
#include <cstddef>
#include <vector>

namespace tb {

struct NodePolicy {
  static constexpr size_t kMostNodes = 1024;  // that Linux can be configured for

  // Pages alternate among several nodes. They overflow to others before the process is killed.
  explicit NodePolicy(const std::vector<int>& nodes)
      : mode(nodes.size() > 1 ? MPOL_INTERLEAVE : MPOL_PREFERRED) {
    for (const int node : nodes) mask.set(node);
  }

  // The calling thread's. It has no nodes if there is none, or if the system does not tell.
  NodePolicy() { syscall(SYS_get_mempolicy, &mode, &mask, kMostNodes, nullptr, 0); }

  // Both return false if the system refuses, as Docker does by default.
  bool apply_to_thread() const { return syscall(SYS_set_mempolicy, mode, &mask, kMostNodes) == 0; }
  bool apply_to(void* start, size_t bytes) const {
    return syscall(SYS_mbind, start, bytes, mode, &mask, kMostNodes, 0) == 0;
  }

  int mode = MPOL_DEFAULT;
  std::bitset<kMostNodes> mask;
};

// Of the calling thread; empty unless it has a policy.
inline std::vector<int> bound_nodes() {
  const NodePolicy policy;
  std::vector<int> nodes;
  for (int node = 0; nodes.size() < policy.mask.count(); ++node) {
    if (policy.mask[node]) nodes.push_back(node);
  }
  return nodes;
}

// Binds the calling thread's new pages to the nodes while it lives. No nodes change nothing.
class BoundMemory {
 public:
  explicit BoundMemory(const std::vector<int>& nodes)
      : applied_(!nodes.empty() && NodePolicy(nodes).apply_to_thread()) {}
  ~BoundMemory() {
    if (applied_) before_.apply_to_thread();
  }
  BoundMemory(const BoundMemory&) = delete;
  BoundMemory& operator=(const BoundMemory&) = delete;

  [[nodiscard]] bool applied() const { return applied_; }

 private:
  NodePolicy before_;
  bool applied_;
};

}  // namespace tb
