// Times each node of the graphs that an engine computes, by having it stop after every one.
#pragma once

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "inspection.h"
#include "node_description.h"

namespace tb::shim {

class NodeTimer {
 public:
  void before_node() { outside_ += lap(); }

  void after_node(const ggml_tensor* node) {
    const double seconds = lap();
    if (computes(node)) {
      NodeTime& time = times_.emplace_back();
      std::snprintf(time.op, sizeof time.op, "%s", ggml_op_name(node->op));
      if (const ggml_tensor* weights = product_of(node).weights)
        std::snprintf(time.weights, sizeof time.weights, "%s", weights->name);
      time.type = static_cast<int32_t>(type_of_interest(node));
      time.seconds = seconds;
      const bool is_cheap = node->op == GGML_OP_ADD || node->op == GGML_OP_MUL;
      if (is_cheap && ggml_nelements(node) <= kFewElements) stops_.push_back(seconds);
    }
    lap();  // the lines above are nobody's time
  }

  // A sum or a product of one short row is next to no work, but starts and joins all threads. So
  // the quicker ones show what a stop costs, and every node is relieved of that.
  std::vector<NodeTime> finish() {
    before_node();
    std::ranges::sort(stops_);
    const double stop = stops_.empty() ? 0 : stops_[stops_.size() / 4];
    for (NodeTime& time : times_) time.seconds = std::max(time.seconds - stop, 0.0);
    times_.push_back({.seconds = outside_});
    return times_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int64_t kFewElements = 8192;

  double lap() {
    const Clock::time_point now = Clock::now();
    return std::chrono::duration<double>(now - std::exchange(last_, now)).count();
  }

  Clock::time_point last_ = Clock::now();
  double outside_ = 0;
  std::vector<NodeTime> times_;
  std::vector<double> stops_;
};

}  // namespace tb::shim
