// Tells the user which share of a model's weights the plug-in took.
#pragma once

#include <ggml.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

#include "ggml/plugin/protocol.h"

namespace tb::plugin {

// Nothing tells it when a model has been loaded, so it reports when weights are first computed on.
class Tally {
 public:
  // Weights that will be multiplied. `kernel` is empty until they have been packed for one.
  void note(const ggml_tensor* weights, const std::string& kernel) {
    const std::scoped_lock lock(mutex_);
    const size_t bytes = ggml_nbytes(weights);
    Entry& entry = entries_[{weights->name, bytes}];
    if (!entry.taken)
      entry = {!kernel.empty(), kernel.empty() ? ggml_type_name(weights->type) : kernel};
    pending_ = true;
  }

  [[nodiscard]] bool pending() const { return pending_.load(std::memory_order_relaxed); }

  void report() {
    const std::scoped_lock lock(mutex_);
    if (pending_.exchange(false)) say(entries_.empty() ? kNoneOffered : summary());
    entries_.clear();
  }

  void report_left_product(const ggml_tensor* weights) {
    if (!has_left_a_product_.exchange(true))
      say(std::string("leaves some products of ") + weights->name +
          ", and perhaps of others, to the build: they use it in a way that the kernels cannot");
  }

  // Says once that it took attention, and once that it did not.
  void report_attention(const std::string& kernel, const char* obstacle) {
    std::atomic<bool>& said = has_spoken_of_attention_[obstacle != nullptr ? 1 : 0];
    if (said.load(std::memory_order_relaxed) || said.exchange(true)) return;
    say(obstacle != nullptr ? std::string("leaves attention to the build, since ") + obstacle
                            : "computes attention with " + kernel);
  }

 private:
  static constexpr const char* kNoneOffered =
      "took none of the weights, since the program offered none. It does not with repacking turned "
      "off, nor where a GPU has them in its own or its host memory (try --no-host)";

  struct Entry {
    bool taken = false;
    std::string owner;  // the kernel, or else the type
  };

  static void say(const std::string& text) {
    if (std::getenv(TB_PLUG_QUIET) == nullptr)
      std::fprintf(stderr, "tierbench: %s\n", text.c_str());
  }

  [[nodiscard]] std::string summary() const {
    std::map<std::string, size_t> taken, left;
    size_t all = 0, ours = 0;
    for (const auto& [key, entry] : entries_) {
      (entry.taken ? taken : left)[entry.owner] += key.second;
      all += key.second;
      ours += entry.taken ? key.second : 0;
    }
    const auto listed = [](std::string opening, const std::map<std::string, size_t>& parts) {
      std::string text;
      for (const auto& [owner, bytes] : parts) {
        const size_t tenths = (bytes + 50'000) / 100'000;
        text += std::exchange(opening, ", ") + owner + " " + std::to_string(tenths / 10) + "." +
                std::to_string(tenths % 10) + " MB";
      }
      return text;
    };
    return "took " + std::to_string(100 * ours / all) + "% of the weights that the CPU multiplies" +
           listed(": ", taken) + listed("; left to the build: ", left);
  }

  std::mutex mutex_;
  std::map<std::pair<std::string, size_t>, Entry> entries_;  // by name and size
  std::atomic<bool> pending_ = true;
  std::atomic<bool> has_left_a_product_ = false;
  std::atomic<bool> has_spoken_of_attention_[2] = {};
};

}  // namespace tb::plugin
