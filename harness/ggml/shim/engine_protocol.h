// Between the harness and the program that runs a build's own engine.
//
// The program reads requests from a pipe and answers each with a line: "ok", or what went wrong.
// Its first line, once the model is loaded, is "ok" and the path that the weights took. Tokens and
// logits pass through shared memory: room for the context's tokens, then a row of logits for each.
#pragma once

#include <cstdint>

namespace tb::shim {

// Attention reads the cache in whole multiples of this.
inline constexpr int32_t kContextPadding = 256;

// The program's arguments.
enum EngineArgument : uint8_t {
  kModelFile = 1,
  kRequestPipe,
  kSharedMemory,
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
};

}  // namespace tb::shim
