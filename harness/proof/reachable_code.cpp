#include "proof/reachable_code.h"

#include <deque>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "support/hash.h"

namespace tb {
namespace {

using Range = ModuleFile::Range;
using Section = ModuleFile::Section;

class CodeWalk {
 public:
  CodeWalk(const ModuleFile& file, const std::vector<uint64_t>& entries) : file_(file) {
    for (const uint64_t entry : entries) enter(entry);
    follow_paths();
  }

  // Enters the functions that data points to, if the code makes a computed jump or call. It is not
  // used on constructors, because the C runtime's would lead to the list of all kernels.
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

  // If the code shares a variable with the constructor, that may have stored any function there.
  void allow_for_constructor(uint64_t entry) {
    if (state_.empty()) return;
    const CodeWalk constructor(file_, {entry});
    const auto is_set = [&](uint64_t variable) { return constructor.state_.contains(variable); };
    if (std::ranges::none_of(state_, is_set)) return;
    mix(constructor.content_);
    for (const uint64_t function : constructor.taken_) pointed_to_.push_back({function});
    for (const FunctionPointer& pointer : constructor.pointed_to_)
      pointed_to_.push_back({pointer.function});
    follow_pointers();
  }

  [[nodiscard]] ReachableCode result() const {
    return {by_feature_, !state_.empty(), hash_of(content_)};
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

  // Adds to what the fingerprint is a hash of.
  void mix(uint64_t number) { content_ += std::to_string(number) + ' '; }
  void mix(std::string_view bytes) {
    content_.append(std::to_string(bytes.size()) + ':').append(bytes);
  }

  // The fingerprint knows a place by the order in which it was met, and not by its address.
  void mix_place(uint64_t address) {
    mix(places_.try_emplace(address, places_.size()).first->second);
  }

  void enter(uint64_t address, const KnownRegisters& registers = {}) {
    const Section* section = file_.sections.around(address);
    const bool is_code = section != nullptr && section->executable;
    mix_place(is_code ? address : 0);
    if (is_code && !visited_.contains(address)) paths_.push_back({address, registers});
  }

  void follow_paths() {
    for (; !paths_.empty(); paths_.pop_front()) follow(paths_.front());
  }

  Instruction decode(uint64_t address, KnownRegisters& registers) const {
    const Section* section = file_.sections.around(address);
    if (section == nullptr || section->bytes.empty()) return file_.decoder({}, address, registers);
    const Code code(reinterpret_cast<const uint8_t*>(section->bytes.data()), section->bytes.size());
    return file_.decoder(code.subspan(address - section->begin), address, registers);
  }

  void follow(Path path) {
    const Range* function = file_.functions.around(path.address);
    const Section& section = *file_.sections.around(path.address);
    // After a call that never returns comes the next function.
    const uint64_t end = function != nullptr ? std::min(function->end, section.end) : section.end;
    for (uint64_t at = path.address; at < end;) {
      mix_place(at);
      if (!visited_.insert(at).second) return;
      const Instruction instruction = decode(at, path.registers);
      if (std::ranges::count(by_feature_, instruction.feature, &Instruction::feature) == 0)
        by_feature_.push_back(instruction);
      mix(instruction.encoding);
      if (instruction.target != 0) enter(instruction.target, path.registers);
      if (instruction.data != 0) use(instruction.data, instruction.data_bytes);
      if (instruction.base != 0) {
        anchors_.insert(start_of_data(instruction.base));
        accessed_.insert(start_of_data(instruction.data));
      }
      if (instruction.computed && !section.name.starts_with(".plt")) {
        computes_ = true;
        if (!instruction.continues && instruction.data == 0 && function != nullptr)
          enter_everywhere(*function, path.registers);
      }
      if (!instruction.continues) return;
      at += instruction.length;
    }
  }

  // For a computed jump: enters at each instruction that the one before it does not lead to.
  void enter_everywhere(const Range& function, const KnownRegisters& registers) {
    if (!swept_.insert(function.begin).second) return;
    KnownRegisters unused{};
    bool led_to = false;
    for (uint64_t at = function.begin; at < function.end;) {
      if (!led_to) enter(at, registers);
      const Instruction instruction = decode(at, unused);
      led_to = instruction.continues;
      at += instruction.length;
    }
    if (const Range* cold = cold_part_of(function)) enter_everywhere(*cold, registers);
  }

  // Where GCC has moved the function's unlikely paths; null if nowhere.
  [[nodiscard]] const Range* cold_part_of(const Range& function) const {
    const Range* cold = nullptr;
    for (const auto& [begin, other] : file_.functions) {
      // Two sources may each have a static function of this name.
      if (other.name == function.name && begin != function.begin) return nullptr;
      if (other.name == function.name + ".cold") cold = &other;
    }
    return cold;
  }

  // The data that code can reach from this address: the variable there, or else all up to the next
  // thing that has a name or is pointed to, such as a string of a descriptor.
  [[nodiscard]] Range data_around(uint64_t address, const Section& section) const {
    if (const Range* variable = file_.variables.around(address)) return *variable;
    Range data{address, section.name.starts_with(".got") ? address + 8 : section.end};
    for (const auto* named : {&file_.variables, &file_.functions}) {
      const auto next = named->upper_bound(address);
      if (next != named->end()) data.end = std::min(data.end, next->first);
    }
    for (const auto& [word, pointer] : file_.pointers) {
      if (pointer.target > address) data.end = std::min(data.end, pointer.target);
    }
    return data;
  }

  [[nodiscard]] bool starts_function(uint64_t address) const {
    const Range* function = file_.functions.around(address);
    return function != nullptr && function->begin == address;
  }

  [[nodiscard]] uint64_t start_of_data(uint64_t address) const {
    const Range* variable = file_.variables.around(address);
    return variable != nullptr ? variable->begin : address;
  }

  // Code accesses `bytes` at the address, or with 0 takes the address.
  void use(uint64_t address, int bytes) {
    const Section* section = file_.sections.around(address);
    if (section == nullptr) return;
    if (bytes == 0 && starts_function(address)) {
      taken_.push_back(address);
      enter(address);
    } else if (bytes == 0 && file_.functions.around(address) != nullptr) {
      mix(address - file_.functions.around(address)->begin);  // a label
    } else if (bytes > 0 && !section->writable) {
      mix_data(address, std::min(address + bytes, section->end), *section);
    } else {
      const Range data = data_around(address, *section);
      mix(address - data.begin);
      mix_place(data.begin);
      if (!used_.insert(data.begin).second) return;
      if (section->writable) {
        state_.insert(data.begin);
        // Its value at run time is unknown, so the fingerprint takes its name.
        mix(data.name.empty() ? std::to_string(data.begin) : data.name);
      }
      mix_data(data.begin, std::min(data.end, section->end), *section);
    }
  }

  void mix_data(uint64_t begin, uint64_t end, const Section& section) {
    const uint64_t holder = begin;
    const auto mix_until = [&](uint64_t stop) {
      if (!section.bytes.empty() && begin >= section.begin && begin < stop)
        mix(std::string_view(section.bytes).substr(begin - section.begin, stop - begin));
    };
    const auto& pointers = file_.pointers;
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
  bool computes_ = false;                    // the code makes a computed jump or call
  // On AArch64 GCC takes one variable's address to reach its neighbours too. Such an anchor's own
  // function pointers count only if it is accessed itself.
  std::set<uint64_t> anchors_;
  std::set<uint64_t> accessed_;
  std::unordered_map<uint64_t, uint64_t> places_;
  std::vector<Instruction> by_feature_;
  std::string content_;
};

}  // namespace

ReachableCode reachable_code(const ModuleFile& file, const std::vector<uint64_t>& entries) {
  CodeWalk walk(file, entries);
  walk.follow_pointers();
  for (const auto& [word, pointer] : file.pointers) {
    const Section* section = file.sections.around(word);
    if (section != nullptr && section->name == ".init_array")
      walk.allow_for_constructor(pointer.target);
  }
  return walk.result();
}

}  // namespace tb
