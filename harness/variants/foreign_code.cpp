#include "variants/foreign_code.h"

#include <algorithm>
#include <map>
#include <span>

#include "machine/mapped_file.h"
#include "machine/process.h"
#include "support/files.h"
#include "support/name_text.h"
#include "support/text.h"

namespace tb {
namespace {

std::map<const tb_module*, const ForeignCode*> foreign_modules;

}  // namespace

void note_foreign_code(const tb_module& module, ForeignCode& code) {
  code.on_fault = die_saying;
  code.on_error = give_up_saying;
  foreign_modules[&module] = &code;
}

const ForeignCode* foreign_code_of(const tb_kernel& kernel) {
  for (const auto& [module, code] : foreign_modules) {
    if (std::ranges::count(std::span(module->kernels, module->kernel_count), &kernel) > 0)
      return code;
  }
  return nullptr;
}

std::vector<JitMethod> jit_methods(const ForeignCode& code) {
  if (code.method_map < 0) return {};
  std::vector<JitMethod> methods;
  // 0x7f12c3a41e60 1c3 float32 [kernel] Mine::Dot(int32,void*,void*)[Optimized]
  for (const std::string& line : split(read_file(descriptor_path(code.method_map)), "\n")) {
    const size_t colons = line.find("::");
    if (colons == std::string::npos || !line.ends_with(']')) continue;  // a stub
    char* size = nullptr;
    JitMethod& method = methods.emplace_back(JitMethod{std::strtoull(line.c_str(), &size, 16)});
    method.size = std::strtoull(size, nullptr, 16);
    const size_t name = line.rfind(' ', colons) + 1;
    method.name = utf8_text(line.substr(name, line.find('(', colons) - name));
    method.optimized = !line.ends_with("[MinOptJitted]");
  }
  return methods;
}

std::vector<JitMethod> all_jit_methods() {
  std::vector<JitMethod> methods;
  for (const auto& [module, code] : foreign_modules)
    std::ranges::move(jit_methods(*code), std::back_inserter(methods));
  return methods;
}

}  // namespace tb
