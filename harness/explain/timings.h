// What instructions cost on this CPU, in cycles. Each is measured when it is first asked for, by
// running many copies of it. Only for x86-64.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "explain/executed.h"

namespace tb {

class InstructionTimings {
 public:
  InstructionTimings();

  [[nodiscard]] double ghz() const { return ghz_; }

  // Runs all that was asked for so far again, and keeps the least. A busy sibling thread can slow
  // one whole measurement.
  void measure_again();

  // For each of many independent copies, apart from any access to memory.
  double throughput(const Executed& executed);
  // From its operands to its result, likewise.
  double latency(const Executed& executed);

  // Throughputs, of the simplest instruction of each kind.
  double issue();
  double scalar();
  double vector(int bytes);
  double load(int bytes);
  double split_load(int bytes);  // across two cache lines
  double store(int bytes);

  // The latency of a store and a load of the same bytes.
  double forwarding(int bytes);
  // Likewise if the load wants more than the store has.
  double failed_forwarding();

 private:
  struct Lap {
    std::string code;
    double seconds = 0;
  };

  // request(i) is the i-th copy. `fallback` is for what cannot be encoded.
  double measure(const std::function<ZydisEncoderRequest(int)>& request, double fallback);
  double measure_copy(const Executed& executed, bool dependent, double fallback);

  double ghz_ = 0;
  std::map<std::string, Lap> laps_;  // by their first two instructions
};

}  // namespace tb
