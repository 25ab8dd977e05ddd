#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "variants/kernel_template.h"
#include "variants/registry.h"

namespace tb::cli {
namespace {

Action define_new(CLI::App& app) {
  const auto format = std::make_shared<std::string>();
  const auto descriptor = std::make_shared<bool>(false);
  app.add_option("format", *format, "A weight format, such as q4_k")->required();
  app.add_flag("--descriptor", *descriptor, "The full form, with a layout and its packer");
  return [=] {
    const KernelForm form = *descriptor ? KernelForm::kDescriptor : KernelForm::kVecDot;
    fmt::print("{}", kernel_template(parse_format(*format), form));
    return 0;
  };
}

const Registration kNew({"new", "Print a working kernel file to start from", 55, define_new});

}  // namespace
}  // namespace tb::cli
