// Between the harness and the program that runs a build's own engine.
//
// The program reads requests from its input and answers each with a line: "ok", or what went wrong.
// Its first line, once the model is loaded, is "ok" and the path that the weights took; its second
// follows a warm-up. Tokens and
// logits pass through shared memory: room for the context's tokens, then a row of logits for each.
//
// While it watches products, it writes each to the report file, says kProductLine, and waits for
// one byte of input. For the other watches it writes an array there, before it answers.
//
// With the arguments "tokenize MODEL TEXT" it only prints two lines of token ids: those that begin
// every context, and those of the text.
#pragma once

#include <cstdint>

namespace tb::shim {

// Attention reads the cache in whole multiples of this.
inline constexpr int32_t kContextPadding = 256;

// The program's arguments.
enum EngineArgument : uint8_t {
  kModelFile = 1,
  kSharedMemory,
  kReportFile,
  kContextTokens,
  kVocabulary,
  kThreads,
  kRepack,
  kCpuLibrary,       // to load, for a build that has one for each ISA; else empty
  kBlasLibrary,      // likewise
  kEngineArguments,  // there follow the names and values of options
};

enum class Watch : uint8_t {
  kNothing,
  kProducts,
  kNodes,  // a Node for each that is no product of weights
  kTimes,  // a NodeTime for each, and one for the time outside the graph
  // These evaluate nothing. The report file holds the path of a file for the context's state, and
  // the answer is "ok" alone if they succeed.
  kSaveState,
  kLoadState,  // `tokens` is how many the state holds
};

struct NodeTime {
  char op[48] = {};        // empty for the time outside the graph
  char weights[128] = {};  // the tensor's name, in a product of weights
  int32_t type = -1;       // as in Node
  double seconds = 0;
};

// Evaluates tokens at a position, after forgetting any that were evaluated there or beyond.
struct EngineRequest {
  int32_t position = 0;
  int32_t tokens = 0;
  int32_t logit_rows = 0;  // of the last tokens
  Watch watch = Watch::kNothing;
};

inline constexpr const char* kProductLine = "product";

// The start of a product's report. A slot is one row of results. There follow each slot's matrix as
// an int32_t, then each one's input of `k` floats, then each one's results.
struct ProductHeader {
  char weights[128] = {};  // the tensor's name
  char gate[128] = {};  // if there is one, the results are silu(gate x input) * (weights x input)
  int64_t k = 0;
  int64_t rows = 0;
  int64_t slots = 0;     // 0 for a product that this cannot describe
  bool plugged = false;  // the plug-in computed it
};

}  // namespace tb::shim
