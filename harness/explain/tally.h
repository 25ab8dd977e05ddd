// An arm's instructions added up, per 32 weights and token.
#pragma once

#include <map>
#include <string>

#include "explain/dataflow.h"
#include "records/explanation.h"

namespace tb {

struct Amount {
  double count = 0;
  double cycles = 0;  // to issue them; on AArch64 each counts as one
  std::map<std::string, double> mnemonics;
};

struct Tally {
  ExplainedArm arm;
  Amount all;
  std::map<Waste, Amount> waste;
  std::map<InstructionClass, Amount> rest;  // what is no waste
  double stalled_loads = 0;
  double split_cycles = 0;  // beyond those of whole loads
  double port_cycles = 0;   // the largest bound but for that of the chain
  ChainCycles chain;
  std::string chain_mnemonic;  // that adds the most to it
  bool chain_is_scalar = false;
};

// `scale` turns a count into one per 32 weights. Without `timings` there are no bounds.
Tally tally_of(const ExecutedCode& code, ChainCycles chain, double scale,
               InstructionTimings* timings);

}  // namespace tb
