// A build's own engine, in a process of its own as llama-bench would run it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ggml/build.h"
#include "ggml/shim/engine_protocol.h"
#include "ggml/shim/node.h"
#include "machine/mapped_file.h"
#include "machine/process.h"
#include "records/workload.h"

namespace tb {

struct EngineSetting {
  std::filesystem::path model;
  int64_t context = 0;
  int64_t vocabulary = 0;
  std::vector<int> cpus;  // one for each thread
  bool repack = true;
  BuildOptions options;
  bool small_pages = false;
  std::map<std::string, std::string> environment;  // further variables
};

// A product of weights, as the engine has just computed it. A slot is one row of results.
struct EngineProduct {
  std::string weights;  // the tensor's name
  std::string gate;     // likewise, in a fused silu(gate) * up; else empty
  int64_t k = 0;
  int64_t rows = 0;
  std::span<const int32_t> matrices;  // by slot; empty if the engine cannot describe the product
  const float* inputs = nullptr;
  const float* results = nullptr;
  bool plugged = false;  // the plug-in computed it
};

using ProductInspector = std::function<void(const EngineProduct&)>;

// What the engine refuses is thrown as std::runtime_error, and an `exit` in it as ArmFault. If it
// crashes, so does this process, as it would with a kernel of its own.
class EngineProcess {
 public:
  EngineProcess(const GgmlBuild& build, EngineSetting setting);
  ~EngineProcess();

  // Forgets what lay at `position` and beyond. The logits of the last `logit_rows` tokens stay
  // valid until the next call. `inspect` sees each product, and the engine is stopped meanwhile.
  std::span<const float> evaluate(int64_t position, std::span<const int32_t> tokens,
                                  int64_t logit_rows, const ProductInspector& inspect = {});

  // Both evaluate the tokens in the same way, stopping after every node.
  std::vector<shim::NodeTime> time_nodes(int64_t position, std::span<const int32_t> tokens,
                                         int64_t logit_rows);
  std::vector<shim::Node> list_nodes(int64_t position, std::span<const int32_t> tokens);

  // Writes the state of its context, if the disk has ample room for that.
  void save_state(const std::filesystem::path& file);
  // False if it cannot. Its context is then empty.
  bool load_state(const std::filesystem::path& file, int64_t tokens);

  // The layout that it gave the weights, and whether it has a BLAS.
  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] std::vector<int> thread_ids() const;

  // Returns once the process is stopped. The next request, or `resume`, continues it.
  void stop();
  void resume();

 private:
  void request(int64_t position, std::span<const int32_t> tokens, int64_t logit_rows,
               shim::Watch watch, const ProductInspector& inspect = {});
  bool transfer_state(shim::Watch direction, const std::filesystem::path& file, int64_t tokens);
  template <class Entry>
  std::vector<Entry> read_report() const;
  std::string await_answer(const ProductInspector& inspect = {});
  void show_product(const ProductInspector& inspect);

  EngineSetting setting_;
  MemoryFile shared_;
  MemoryFile report_{1};         // the engine gives it its size
  Pipe requests_ = open_pipe();  // we keep both ends, so that writing never raises SIGPIPE
  std::optional<Child> child_;
  std::string path_;
  bool stopped_ = false;
  bool pinned_ = false;
};

}  // namespace tb
