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

#include "machine/float_control.h"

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

// By GGUF type. Throws std::runtime_error.
inline std::map<int, Kernel> read_kernels(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  std::ifstream table(path);
  std::string line;
  std::getline(table, line);  // the loader's
  std::map<int, Kernel> kernels;
  while (std::getline(table, line)) {
    std::istringstream words(line);
    Kernel kernel;
    int type = 0;
    std::string module, quantizers, flags;
    size_t index = 0, quantizer = 0;
    words >> type >> module >> index >> quantizers >> quantizer >> kernel.block_elements >>
        kernel.block_bytes >> flags >> std::ws;
    if (!std::getline(words, kernel.id)) throw std::runtime_error(path + " is damaged");
    require_cpu_flags(flags, kernel.id);
    kernel.code = open_module(folder + module).kernels[index];
    kernel.quantizer = open_module(folder + quantizers).quantizers[quantizer];
    kernels[type] = kernel;
  }
  return kernels;
}

}  // namespace tb::plugin
