#include "explain/dataflow.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <deque>
#include <memory>
#include <set>
#include <unordered_map>

#include "formats/half.h"
#include "support/sizes.h"

namespace tb {
namespace {

// How far a core looks ahead for independent work. Without a limit, all rows would overlap.
constexpr size_t kWindow = 200;

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

// The call's own frames, with the red zone below them.
bool is_on_stack(uintptr_t address, const ExecutedStep& step, const ExecutedStep& first) {
  return address + 128 >= step.integers[kStackPointer] && address < first.integers[kStackPointer];
}

// A horizontal sum adds a register to a shuffle of itself.
class HorizontalSums {
 public:
  void follow(Executed& executed, size_t index) {
    std::vector<Value> inputs;
    for (const int number : executed.operation.reads) {
      if (is_vector_register(number)) inputs.push_back(values_[number]);
    }
    if (contains(executed.mnemonic, "hadd")) executed.waste = Waste::kHorizontalSum;
    const bool adds =
        executed.kind == InstructionClass::kVector && contains(executed.mnemonic, "add");
    for (size_t i = 0; adds && inputs.size() == 2 && i < 2; ++i) {
      if (inputs[i].shuffle == nullptr || !inputs[i].shuffled.contains(inputs[1 - i].step))
        continue;
      executed.waste = inputs[i].shuffle->waste = Waste::kHorizontalSum;
    }

    Value result{.step = index};
    if (executed.kind == InstructionClass::kShuffle) {
      result.shuffle = &executed;
      for (const Value& input : inputs) result.shuffled.insert(input.step);
    } else if (executed.kind == InstructionClass::kVector && contains(executed.mnemonic, "mov") &&
               inputs.size() == 1) {
      result = inputs.front();
    }
    for (const int number : executed.operation.writes) values_[number] = result;
  }

 private:
  struct Value {
    size_t step = 0;  // that made it
    Executed* shuffle = nullptr;
    std::set<size_t> shuffled;  // the values that the shuffle took
  };

  std::array<Value, kRegisterCount> values_;
};

// A scalar F16 conversion is all that depends on a load of two bytes, until a register holds the
// float that they stand for.
class ScalarHalves {
 public:
  void follow(Executed& executed, uintptr_t accessed, const ExecutedStep& after) {
    const Operation86& operation = executed.operation;
    std::shared_ptr<Conversion> conversion;
    for (const int number : operation.reads) {
      if (under_way_[number] != nullptr && !under_way_[number]->done)
        conversion = under_way_[number];
    }
    if (operation.loads && operation.bytes == 2 && accessed >= sizes::page_bytes()) {
      Half half{};
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      std::memcpy(&half, reinterpret_cast<const void*>(accessed), sizeof half);
      conversion = std::make_shared<Conversion>(Conversion{std::fabs(to_float(half))});
    }
    for (const int number : operation.writes) under_way_[number] = conversion;
    if (conversion == nullptr) return;
    conversion->instructions.push_back(&executed);
    const bool arrived = std::ranges::any_of(operation.writes, [&](int number) {
      const uint32_t bits = number < kFirstVector ? static_cast<uint32_t>(after.integers[number])
                            : number < kFirstVector + 16 ? after.floats[number - kFirstVector]
                                                         : 0;
      return bits != 0 && std::fabs(std::bit_cast<float>(bits)) == conversion->value;
    });
    conversion->done = arrived || conversion->instructions.size() > kLongest;
    if (!arrived) return;
    for (Executed* part : conversion->instructions) part->waste = Waste::kScalarHalf;
  }

 private:
  static constexpr size_t kLongest = 100;

  struct Conversion {
    float value = 0;
    std::vector<Executed*> instructions;
    bool done = false;
  };

  std::array<std::shared_ptr<Conversion>, kRegisterCount> under_way_;
};

// A load takes its bytes from a store that is still under way only if that one has them all.
class RecentStores {
 public:
  void follow(Executed& executed, uintptr_t accessed, size_t index) {
    const Store own{accessed, accessed + executed.operation.bytes, index};
    while (!stores_.empty() && stores_.back().step + kWindow / 2 < index) stores_.pop_back();
    const auto last = std::ranges::find_if(stores_, [&](const Store& store) {
      return store.begin < own.end && own.begin < store.end;
    });
    if (executed.operation.loads && last != stores_.end() &&
        (own.begin < last->begin || last->end < own.end))
      ++executed.stalled_loads;
    if (executed.operation.stores) stores_.push_front(own);
  }

 private:
  struct Store {
    uintptr_t begin;
    uintptr_t end;
    size_t step;
  };

  std::deque<Store> stores_;  // the latest first
};

// Schedules each step as soon as its operands are ready, on a core with any number of ports.
class IdealCore {
 public:
  IdealCore(InstructionTimings& timings, bool through_stack)
      : timings_(timings), through_stack_(through_stack) {}

  void run(Executed& executed, uintptr_t accessed) {
    const Operation86& operation = executed.operation;
    Result result{.executed = &executed};
    const auto wait_for = [&](size_t producer, double delay) {
      if (results_[producer].ready + delay <= result.ready) return;
      result.ready = results_[producer].ready + delay;
      result.waited_for = producer;
    };
    if (results_.size() > kWindow) wait_for(results_[results_.size() - kWindow].latest, 0);
    for (const int number : operation.reads) {
      // Counters and pointers run far ahead of the arithmetic.
      if (number >= kFirstVector || !operation.loads || !operation.has_vector)
        wait_for(writers_[number], 0);
    }
    if (operation.loads && stores_.contains(accessed))
      wait_for(stores_[accessed],
               through_stack_
                   ? timings_.forwarding(operation.has_vector ? std::max(operation.bytes, 16) : 4)
                   : 0);
    // The stores must reach the cache, so all before them must be done.
    if (through_stack_ && executed.stalled_loads * 2 > executed.count)
      wait_for(results_.back().latest, timings_.failed_forwarding());
    if (!latencies_.contains(&executed)) latencies_[&executed] = timings_.latency(executed);
    result.ready += latencies_[&executed];

    const size_t index = results_.size();
    result.latest = result.ready > cycles() ? index : results_.back().latest;
    results_.push_back(result);
    for (const int number : operation.writes) writers_[number] = index;
    if (operation.stores) stores_[accessed] = index;
  }

  [[nodiscard]] double cycles() const { return results_[results_.back().latest].ready; }

  void charge_the_chain() const {
    for (size_t at = results_.back().latest; at != 0; at = results_[at].waited_for)
      results_[at].executed->chain_cycles +=
          results_[at].ready - results_[results_[at].waited_for].ready;
  }

 private:
  struct Result {
    Executed* executed = nullptr;
    double ready = 0;
    size_t waited_for = 0;
    size_t latest = 0;  // of this result and all before it
  };

  InstructionTimings& timings_;
  bool through_stack_;
  std::vector<Result> results_{1};  // the first stands for all that came before the call
  std::array<size_t, kRegisterCount> writers_{};
  std::unordered_map<uintptr_t, size_t> stores_;
  std::unordered_map<const Executed*, double> latencies_;
};

}  // namespace

void mark_waste(std::span<const ExecutedStep> steps, ExecutedCode& code) {
  HorizontalSums sums;
  ScalarHalves halves;
  RecentStores stores;
  const ExecutedStep* first = nullptr;
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    const auto found = code.find(steps[i].address);
    if (found == code.end()) continue;
    if (first == nullptr) first = &steps[i];
    Executed& executed = found->second;
    const Operation86& operation = executed.operation;
    const uintptr_t accessed = operation.accessed(steps[i]);
    sums.follow(executed, i);
    stores.follow(executed, accessed, i);
    const bool on_stack = operation.bytes > 0 && is_on_stack(accessed, steps[i], *first);
    halves.follow(executed, on_stack ? 0 : accessed, steps[i + 1]);
    if (on_stack && operation.has_vector)
      executed.waste = operation.stores ? Waste::kSpill : Waste::kReload;
    if (operation.loads && accessed % sizes::kLine + operation.bytes > sizes::kLine)
      ++executed.split_loads;
  }
}

ChainCycles find_longest_chain(std::span<const ExecutedStep> steps, ExecutedCode& code,
                               InstructionTimings& timings) {
  IdealCore real(timings, true);
  IdealCore without_stack(timings, false);
  for (const ExecutedStep& step : steps) {
    const auto found = code.find(step.address);
    if (found == code.end()) continue;
    const uintptr_t accessed = found->second.operation.accessed(step);
    real.run(found->second, accessed);
    without_stack.run(found->second, accessed);
  }
  for (auto& [address, executed] : code) executed.chain_cycles = 0;
  real.charge_the_chain();
  return {real.cycles(), without_stack.cycles()};
}

}  // namespace tb
