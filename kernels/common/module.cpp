// A module's entry point: hands the harness what its files registered.
#include <tierbench/kernel.h>

// The linker defines the bounds of each section. Weak, because a module may lack any of these.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#define TB_OPTIONAL extern "C" __attribute__((weak, visibility("hidden")))
TB_OPTIONAL const tb_kernel* const __start_tb_kernels[];
TB_OPTIONAL const tb_kernel* const __stop_tb_kernels[];
TB_OPTIONAL const tb_quantizer* const __start_tb_quantizers[];
TB_OPTIONAL const tb_quantizer* const __stop_tb_quantizers[];
TB_OPTIONAL const tb_roof* const __start_tb_roofs[];
TB_OPTIONAL const tb_roof* const __stop_tb_roofs[];
TB_OPTIONAL int32_t tb_read_memory(const void* data, size_t bytes);
TB_OPTIONAL const tb_model_ops* tb_get_model_ops();
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// A module that passes its calls on names the compiler of the code behind it.
#if !defined(TB_COMPILER) && defined(__clang__)
#define TB_COMPILER "clang " __clang_version__
#elif !defined(TB_COMPILER)
#define TB_COMPILER "g++ " __VERSION__
#endif

extern "C" __attribute__((visibility("default"))) const tb_module* tierbench_module() {
  static const tb_module module = {
      .interface_version = TB_INTERFACE_VERSION,
      .tier = TB_TIER_NAME,
      .compiler = TB_COMPILER,
      .kernel_count = static_cast<size_t>(__stop_tb_kernels - __start_tb_kernels),
      .kernels = __start_tb_kernels,
      .quantizer_count = static_cast<size_t>(__stop_tb_quantizers - __start_tb_quantizers),
      .quantizers = __start_tb_quantizers,
      .roof_count = static_cast<size_t>(__stop_tb_roofs - __start_tb_roofs),
      .roofs = __start_tb_roofs,
      .read_memory = tb_read_memory,
      .model_ops = tb_get_model_ops != nullptr ? tb_get_model_ops() : nullptr,
  };
  return &module;
}
