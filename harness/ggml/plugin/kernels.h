// The kernels of the table that protocol.h describes.
#pragma once

#include <dlfcn.h>
#include <tierbench/kernel.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>

#include "ggml/plugin/protocol.h"
#include "machine/float_control.h"
#include "ops/model_ops.h"

namespace tb::plugin {

struct Kernel {
  std::string id;
  const tb_kernel* code = nullptr;
  const tb_quantizer* quantizer = nullptr;
  int64_t block_elements = 1;  // of activations
  int64_t block_bytes = 0;
};

// For a fault that its proof did not meet. The program's results could no longer be trusted.
[[noreturn]] inline void abort_for(const Kernel& kernel, const std::string& fault) {
  std::fprintf(stderr, "tierbench: %s %s\n", kernel.id.c_str(), fault.c_str());
  std::abort();
}

inline const tb_module& open_module(const std::string& path) {
  const FloatControl before = FloatControl::current();  // which -ffast-math's start-up changes
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  before.restore();
  if (library == nullptr) throw std::runtime_error(dlerror());
  return *reinterpret_cast<decltype(&tierbench_module)>(dlsym(library, "tierbench_module"))();
}

// A service's environment may have been copied from another machine.
inline void require_cpu_flags(const std::string& flags, const std::string& id) {
  static const auto present = [] {
    std::ifstream cpus("/proc/cpuinfo");
    return std::set<std::string>(std::istream_iterator<std::string>(cpus), {});
  }();
  std::istringstream wanted(flags);
  for (std::string flag; std::getline(wanted, flag, ',');) {
    if (!flag.empty() && !present.contains(flag))
      throw std::runtime_error(id + " needs " + flag + "; run `tierbench plug` on this machine");
  }
}

struct Table {
  std::map<int, Kernel> kernels;  // by GGUF type
  ops::Attend attend = nullptr;
  std::string attention_id;
};

// Throws std::runtime_error.
inline Table read_table(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);  // the loader's
  Table table;
  while (std::getline(file, line)) {
    std::istringstream words(line);
    Kernel kernel;
    std::string subject, module, quantizers, flags;
    size_t index = 0, quantizer = 0;
    words >> subject >> module;
    if (subject != TB_PLUG_ATTENTION)
      words >> index >> quantizers >> quantizer >> kernel.block_elements >> kernel.block_bytes;
    if (!std::getline(words >> flags >> std::ws, kernel.id))
      throw std::runtime_error(path + " is damaged");
    require_cpu_flags(flags, kernel.id);
    if (subject == TB_PLUG_ATTENTION) {
      table.attend = open_module(folder + module).model_ops->attend;
      table.attention_id = kernel.id;
      continue;
    }
    kernel.code = open_module(folder + module).kernels[index];
    kernel.quantizer = open_module(folder + quantizers).quantizers[quantizer];
    table.kernels[std::stoi(subject)] = kernel;
  }
  return table;
}

}  // namespace tb::plugin
