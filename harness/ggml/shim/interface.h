// What the harness asks of a ggml build. The other side is compiled against that build's own
// headers and has its own C and C++ libraries, so no exception and no container may cross.
#pragma once

#include <cstddef>
#include <cstdint>

#include "node.h"

namespace tb::shim {

// The harness allocates, so that a build's weights lie on the same kind of pages as any arm's.
class Memory {
 public:
  virtual ~Memory() = default;
  virtual void* allocate(size_t bytes) = 0;

  // Is told that the build has chosen a layout, and is about to repack weights into it.
  virtual void before_repacking() {}
};

struct TypeInfo {
  const char* name = nullptr;  // null for a number that is not in use
  int block_elements = 0;
  int block_bytes = 0;
  int row_header_bytes = 0;
  int activations = -1;  // the type that it multiplies by; -1 unless it is one of plain weights
};

// `count` matrices of plain rows. `type` is the format's number in GGUF.
struct Matrices {
  int type = 0;
  int64_t k = 0;
  int64_t rows = 0;
  int64_t count = 1;
  const void* data = nullptr;
};

// Matrices in the layout that the build chose for them.
class Weights {
 public:
  virtual ~Weights() = default;

  // "plain", "repacked", or the name of another of the build's buffer types.
  [[nodiscard]] virtual const char* path() const = 0;

  // Where the first matrix lies, and how far it is to the next.
  [[nodiscard]] virtual const void* data() const = 0;
  [[nodiscard]] virtual size_t stride() const = 0;
};

struct Batch {
  int64_t tokens = 1;
  int64_t used = 1;  // experts for each token
  int threads = 1;
};

struct Call {
  const Weights* const* weights;  // shaped like those that the graph was made for
  const float* input;
  const int32_t* ids;   // with several experts: `used` for each token
  const float* shares;  // in an expert block: one for each id
  float* out;
};

class Graph {
 public:
  virtual ~Graph() = default;
  virtual void run(const Call& call) = 0;

  // What the last run of an expert block gave to `down`: a row for each token and expert used.
  [[nodiscard]] virtual const float* gated() const = 0;
};

// A graph of one node, on the buffers that it was made with.
class SingleOp {
 public:
  virtual ~SingleOp() = default;
  virtual void run() = 0;
};

inline constexpr int kNodeFamilies = 5;
inline constexpr int kAttentionFamily = 0;
inline constexpr int kMostNodesInFamily = 32;

// What it returns by pointer, the caller deletes.
class Library {
 public:
  virtual ~Library() = default;

  // The address of one of the build's functions; null if its version has no such function.
  [[nodiscard]] virtual void* function(const char* name) const = 0;

  // An address in the CPU library's code.
  [[nodiscard]] virtual const void* code() const = 0;

  [[nodiscard]] virtual int type_count() const = 0;
  [[nodiscard]] virtual TypeInfo type_info(int type) const = 0;

  // As llama-quantize does, with every weight equally important.
  virtual void quantize_weights(const float* values, const Matrices& out) const = 0;

  // The build's own decoder of rows; null if it has none.
  using Decoder = void (*)(const void* row, float* values, int64_t k);
  [[nodiscard]] virtual Decoder decoder(int type) const = 0;

  // A row of activations in the format that the build pairs with weights of `type`.
  [[nodiscard]] virtual size_t activation_bytes(int type, int64_t k) const = 0;
  virtual void quantize(int type, const float* values, void* row, int64_t k) const = 0;

  // The first of the matrices times consecutive rows of activations, by the build's dot product.
  virtual void dot(const Matrices& weights, const void* activations, int64_t tokens,
                   float* out) const = 0;

  // Reads plain weights where they lie.
  virtual Weights* load(const Matrices& plain, bool repack, Memory& memory) = 0;

  // Of one weight: MUL_MAT, or MUL_MAT_ID for several experts. `out` gets a row for each token and
  // expert used. Of three: gate, up and down, as the build's engine composes them, added to `out`.
  virtual Graph* graph(const Weights* const* weights, int count, const Batch& batch,
                       Memory& memory) = 0;

  // Null if the build has no such op. `sources` has the data of each of the node's.
  virtual SingleOp* single_op(const Node& node, void* const* sources, void* result, int threads,
                              Memory& memory) = 0;

  // One family of the ops of a typical model, for a batch at a depth. Returns how many it has.
  virtual int usual_nodes(int family, int64_t tokens, int64_t depth, Node* nodes) const = 0;

  // Starts that many threads if it has not yet, and leaves them waiting for work.
  virtual void start_threads(int threads) = 0;
};

}  // namespace tb::shim

extern "C" tb::shim::Library* tierbench_ggml();
