#include "proof/reachable_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "proof/control_flow.h"
#include "proof/instruction.h"
#include "support/random.h"

namespace tb {
namespace {

class CodeWalk {
 public:
  CodeWalk(const ModuleFile& file, const std::vector<uint64_t>& entries) : file_(file) {
    for (const uint64_t entry : entries) enter(entry);
    follow_paths();
  }

  // Not for constructors: the C runtime's take the address of the list of all kernels.
  void follow_pointers() {
    while (computes_) {
      for (const FunctionPointer& pointer : std::exchange(pointed_to_, {})) {
        if (anchors_.contains(pointer.holder) && !accessed_.contains(pointer.holder)) {
          pointed_to_.push_back(pointer);
        } else {
          enter(pointer.function);
        }
      }
      if (paths_.empty()) return;
      follow_paths();
    }
  }

  // Its variables may hold what the constructor put there.
  void allow_for(const CodeWalk& constructor) {
    const auto is_set = [&](uint64_t variable) { return constructor.state_.contains(variable); };
    if (std::ranges::none_of(state_, is_set)) return;
    mix(constructor.hash_);
    for (const uint64_t function : constructor.taken_) pointed_to_.push_back({function});
    for (const FunctionPointer& pointer : constructor.pointed_to_)
      pointed_to_.push_back({pointer.function});
    follow_pointers();
  }

  [[nodiscard]] bool has_state() const { return !state_.empty(); }

  [[nodiscard]] ReachableCode result() const {
    return {features_, has_state(), fmt::format("{:016x}", hash_)};
  }

 private:
  struct Path {
    uint64_t address;
    KnownRegisters registers;
  };

  struct FunctionPointer {
    uint64_t function;
    uint64_t holder = 0;  // where the data that holds it begins
  };

  void mix(uint64_t number) { hash_ = derive_seed(hash_, "", number); }
  void mix(std::string_view bytes) { hash_ = derive_seed(hash_, bytes, bytes.size()); }

  // The fingerprint knows a place by the order in which it was met, and not by its address.
  void mix_place(uint64_t address) {
    mix(places_.try_emplace(address, places_.size()).first->second);
  }

  void enter(uint64_t address, const KnownRegisters& registers = {}) {
    const ModuleFile::Section* section = file_.section_at(address);
    const bool is_code = section != nullptr && section->executable;
    mix_place(is_code ? address : 0);
    if (is_code && !visited_.contains(address)) paths_.push_back({address, registers});
  }

  void follow_paths() {
    for (; !paths_.empty(); paths_.pop_front()) follow(paths_.front());
  }

  [[nodiscard]] uint32_t word_at(uint64_t address) const {
    const std::span<const uint8_t> bytes = file_.bytes_from(address);
    uint32_t word = 0;
    if (bytes.size() >= sizeof word) std::memcpy(&word, bytes.data(), sizeof word);
    return word;
  }

  Flow flow_at(uint64_t address, KnownRegisters& registers) const {
    return file_.is_x86() ? x86_flow(file_.bytes_from(address), address)
                          : aarch64_flow(word_at(address), address, registers);
  }

  void follow(Path path) {
    const ModuleFile::Range* function = file_.function_at(path.address);
    const ModuleFile::Section& section = *file_.section_at(path.address);
    // After a call that never returns comes the next function.
    const uint64_t end = function != nullptr ? std::min(function->end, section.end) : section.end;
    for (uint64_t at = path.address; at < end;) {
      mix_place(at);
      if (!visited_.insert(at).second) return;
      const Instruction instruction =
          file_.is_x86() ? decode_x86(file_.bytes_from(at)) : decode_aarch64(word_at(at));
      features_.try_emplace(instruction.feature, ReachableCode::Use{instruction.mnemonic, at});

      const Flow flow = flow_at(at, path.registers);
      mix(flow.encoding);
      if (flow.target != 0) enter(flow.target, path.registers);
      if (flow.data != 0) use(flow.data, flow.data_bytes);
      if (flow.base != 0) {
        anchors_.insert(start_of_data(flow.base));
        accessed_.insert(start_of_data(flow.data));
      }
      if (flow.computed && !section.name.starts_with(".plt")) {
        computes_ = true;
        if (!flow.continues && flow.data == 0 && function != nullptr)
          enter_everywhere(*function, path.registers);
      }
      if (!flow.continues) return;
      at += flow.length;
    }
  }

  // At each instruction that the one before it does not lead to.
  void enter_everywhere(const ModuleFile::Range& function, const KnownRegisters& registers) {
    if (!swept_.insert(function.begin).second) return;
    KnownRegisters unused{};
    bool led_to = false;
    for (uint64_t at = function.begin; at < function.end;) {
      if (!led_to) enter(at, registers);
      const Flow flow = flow_at(at, unused);
      led_to = flow.continues;
      at += flow.length;
    }
    if (const ModuleFile::Range* cold = file_.cold_part_of(function))
      enter_everywhere(*cold, registers);
  }

  [[nodiscard]] bool starts_function(uint64_t address) const {
    const ModuleFile::Range* function = file_.function_at(address);
    return function != nullptr && function->begin == address;
  }

  [[nodiscard]] uint64_t start_of_data(uint64_t address) const {
    const ModuleFile::Range* variable = file_.variable_at(address);
    return variable != nullptr ? variable->begin : address;
  }

  // Code accesses `bytes` at the address, or with 0 takes the address.
  void use(uint64_t address, int bytes) {
    const ModuleFile::Section* section = file_.section_at(address);
    if (section == nullptr) return;
    if (bytes == 0 && starts_function(address)) {
      taken_.push_back(address);
      enter(address);
    } else if (bytes == 0 && file_.function_at(address) != nullptr) {
      mix(address - file_.function_at(address)->begin);  // a label
    } else if (bytes > 0 && !section->writable) {
      mix_data(address, std::min(address + bytes, section->end), *section);
    } else {
      const ModuleFile::Range data = file_.data_around(address);
      mix(address - data.begin);
      mix_place(data.begin);
      if (!used_.insert(data.begin).second) return;
      if (section->writable) {
        state_.insert(data.begin);
        // What it holds is unknown, so only the variable itself is the same.
        mix(data.name.empty() ? std::to_string(data.begin) : std::string(data.name));
      }
      mix_data(data.begin, std::min(data.end, section->end), *section);
    }
  }

  void mix_data(uint64_t begin, uint64_t end, const ModuleFile::Section& section) {
    const uint64_t holder = begin;
    const auto mix_until = [&](uint64_t stop) {
      if (!section.bytes.empty() && begin >= section.begin && begin < stop)
        mix(section.bytes.substr(begin - section.begin, stop - begin));
    };
    const auto& pointers = file_.pointers();
    for (auto at = pointers.lower_bound(begin); at != pointers.end() && at->first < end; ++at) {
      const auto& [word, pointer] = *at;
      mix_until(word);
      begin = word + sizeof(uint64_t);
      mix(pointer.outside);
      // Reading the linker's table of addresses is a way to take one.
      if (starts_function(pointer.target) && !section.name.starts_with(".got")) {
        mix_place(pointer.target);
        pointed_to_.push_back({pointer.target, holder});
      } else {
        use(pointer.target, 0);
      }
    }
    mix_until(end);
  }

  const ModuleFile& file_;
  std::deque<Path> paths_;
  std::unordered_set<uint64_t> visited_;     // instructions
  std::set<uint64_t> swept_;                 // functions
  std::set<uint64_t> used_;                  // data
  std::set<uint64_t> state_;                 // the writable part of that
  std::vector<uint64_t> taken_;              // functions whose address the code takes
  std::vector<FunctionPointer> pointed_to_;  // functions that count once `computes_` is set
  bool computes_ = false;                    // the address of a jump or a call
  // On AArch64 GCC takes one variable's address to reach its neighbours too. Such an anchor's own
  // function pointers count only if it is accessed itself.
  std::set<uint64_t> anchors_;
  std::set<uint64_t> accessed_;
  std::unordered_map<uint64_t, uint64_t> places_;
  std::map<std::string, ReachableCode::Use> features_;
  uint64_t hash_ = 0;
};

}  // namespace

ReachableCode reachable_code(const ModuleFile& file, const std::vector<uint64_t>& entries) {
  CodeWalk walk(file, entries);
  walk.follow_pointers();
  if (walk.has_state()) {
    for (const uint64_t constructor : file.constructors())
      walk.allow_for(CodeWalk(file, {constructor}));
  }
  return walk.result();
}

}  // namespace tb
