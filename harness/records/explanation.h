// Where the time and the instructions of a `kernel` call go. Counts and cycles are per 32 weights
// and token.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tb {

struct LoopInstruction {
  uint64_t address = 0;  // as objdump prints it
  std::string text;
  std::string source;  // "kernel.cpp:12"; empty without debug information
  std::string note;    // such as "spill"
  double count = 0;
  double time_share = 0;
};

// Its figures leave out the loops inside it.
struct HotLoop {
  std::string function;
  double count = 0;
  double time_share = 0;
  std::vector<LoopInstruction> instructions;
};

struct RoofShare {
  std::string roof;  // "avx2/unsigned_dot", or a regime
  double share = 0;
};

struct ExplainedArm {
  std::string id;
  double gmac_s = 0;
  double cycles_per_32_weights = 0;
  double instructions_per_32_weights = 0;
  double spills_per_32_weights = 0;
  double reloads_per_32_weights = 0;
  double split_loads_per_32_weights = 0;
  std::map<std::string, double> classes;
  std::map<std::string, double> bounds;  // the cycles that each resource alone would take
  std::string limit;                     // the largest of those; empty if there are none
  std::vector<RoofShare> roofs;
  std::vector<HotLoop> loops;
};

struct ExplainedCall {
  int64_t tokens = 0;
  int64_t k = 0;
  int64_t rows = 0;
  std::vector<ExplainedArm> arms;
  std::vector<std::string> differences;  // of two arms, the largest first; at least one sentence
};

}  // namespace tb
