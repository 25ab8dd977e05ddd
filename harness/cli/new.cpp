#include <fmt/format.h>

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
  const auto language = std::make_shared<std::string>("cpp");
  app.add_option("--language", *language, "cpp, which is C too, or csharp")
      ->type_name("cpp|csharp")
      ->transform(CLI::IsMember({"cpp", "c", "csharp"}, CLI::ignore_case).description(""));
  return [=] {
    const KernelForm form = *descriptor ? KernelForm::kDescriptor : KernelForm::kVecDot;
    fmt::print("{}", kernel_template(parse_format(*format), form,
                                     *language == "csharp" ? Language::kCsharp : Language::kCpp));
    return 0;
  };
}

const Registration kNew({"new", "Print a working kernel file to start from", 55, define_new});

}  // namespace
}  // namespace tb::cli
