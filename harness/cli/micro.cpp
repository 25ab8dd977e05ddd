// tierbench micro: the kernel level as a plain Google Benchmark program.
#include "levels/micro.h"

#include <memory>

#include "arms/kernels.h"
#include "cli/commands.h"
#include "machine/cpu_lock.h"
#include "variants/registry.h"

namespace tb::cli {
namespace {

Action define_micro(CLI::App& app) {
  const auto options = std::make_shared<MicroOptions>();
  const auto arms = std::make_shared<std::vector<std::string>>();
  app.add_option("arm", *arms,
                 "Kernels, such as file:kernel.cpp or q4_k/best (default: every variant)");
  app.add_option("--k", options->k, "The length of a row")
      ->check(CLI::Range(1, 1 << 20))
      ->capture_default_str();
  app.add_option("--tokens", options->tokens, "The tokens of a prefill call")
      ->check(CLI::Range(1, 1 << 14))
      ->capture_default_str();
  add_list(app, "--events", options->events, "Events to count beside the usual ones");
  app.allow_extras();
  app.footer(
      "All of Google Benchmark's flags apply, among them:\n"
      "  --benchmark_list_tests  --benchmark_filter=REGEX  --benchmark_repetitions=N\n"
      "  --benchmark_min_time=SECONDS  --benchmark_enable_random_interleaving\n"
      "  --benchmark_format=console|json|csv  --benchmark_out=FILE\n"
      "A benchmark is named VARIANT/PHASE/REGIME, as in q8_0/dot@avx2/decode/l2.");
  return [options, arms, &app] {
    options->flags = app.remaining();
    std::vector<Variant> variants = arms->empty() ? all_variants() : std::vector<Variant>{};
    for (const ArmChoice& arm : choose_kernels(*arms, formats_with_kernels({}))) {
      if (!arm.runnable()) throw InputError(arm.id() + ": " + arm.info.unavailable);
      variants.push_back(*arm.variant);
    }
    hold_own_cpus();
    return run_micro(variants, *options) ? 0 : 1;
  };
}

const Registration kMicroCommand({"micro", "Run the kernel level as a Google Benchmark program", 80,
                                  define_micro});

}  // namespace
}  // namespace tb::cli
