// A build's own engine, in a process of its own as llama-bench would run it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ggml/build.h"
#include "machine/memory_file.h"
#include "machine/process.h"
#include "support/descriptor.h"

namespace tb {

struct EngineSetting {
  std::filesystem::path model;
  int64_t context = 0;
  int64_t vocabulary = 0;
  std::vector<int> cpus;  // one for each thread
  bool repack = true;
};

// What the engine refuses is thrown as std::runtime_error. If it crashes, so does this process,
// as it would with a kernel of its own.
class EngineProcess {
 public:
  EngineProcess(const GgmlBuild& build, EngineSetting setting);
  ~EngineProcess();
  EngineProcess(const EngineProcess&) = delete;
  EngineProcess& operator=(const EngineProcess&) = delete;

  // Forgets what lay at `position` and beyond. The logits of the last `logit_rows` tokens stay
  // valid until the next call.
  std::span<const float> evaluate(int64_t position, std::span<const int32_t> tokens,
                                  int64_t logit_rows);

  // The layout that it gave the weights, and whether it has a BLAS.
  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] std::vector<int> thread_ids() const;

  // Returns once the process is stopped. The next request, or `resume`, continues it.
  void stop();
  void resume();

 private:
  std::string await_answer();

  EngineSetting setting_;
  MemoryFile shared_;
  std::vector<Descriptor> requests_;  // a pipe's two ends
  std::optional<Child> child_;
  std::string path_;
  bool stopped_ = false;
  bool pinned_ = false;
};

}  // namespace tb
