// Between the harness and the program that runs a build's own engine.
//
// The program reads requests from its input and answers each with a line: "ok", or what went wrong.
// Its first line, once the model is loaded, is "ok" and the path that the weights took. Tokens and
// logits pass through shared memory: room for the context's tokens, then a row of logits for each.
//
// While it serves a request to inspect, it writes each product of weights to a file, says
// kProductLine, and waits for one byte of input.
#pragma once

#include <cstdint>

namespace tb::shim {

// Attention reads the cache in whole multiples of this.
inline constexpr int32_t kContextPadding = 256;

// The program's arguments.
enum EngineArgument : uint8_t {
  kModelFile = 1,
  kSharedMemory,
  kProductFile,
  kContextTokens,
  kVocabulary,
  kThreads,
  kRepack,
  kCpuLibrary,  // to load, for a build that has one for each ISA; else empty
  kEngineArguments,
};

// Evaluates tokens at a position, after forgetting any that were evaluated there or beyond.
struct EngineRequest {
  int32_t position = 0;
  int32_t tokens = 0;
  int32_t logit_rows = 0;  // of the last tokens
  int32_t inspect = 0;
};

inline constexpr const char* kProductLine = "product";

// The start of the file. A slot is one row of results. There follow each slot's matrix as an
// int32_t, then each one's input of `k` floats, then each one's results.
struct ProductHeader {
  char weights[128] = {};  // the tensor's name
  char gate[128] = {};  // if there is one, the results are silu(gate x input) * (weights x input)
  int64_t k = 0;
  int64_t rows = 0;
  int64_t slots = 0;  // 0 for a product that this cannot describe
};

}  // namespace tb::shim
