#include "variants/kernel_template.h"

#include "support/files.h"
#include "support/text.h"
#include "support/toml_table.h"

namespace tb {
namespace {

// "q4_k" gives "block_q4_K".
std::string ggml_block_name(const Format& format) {
  std::string name = "block_" + std::string(format.name);
  if (name.ends_with("_k")) name.back() = 'K';
  return name;
}

// The paragraph of the header that defines the format's block.
std::string block_definition(const Format& format) {
  const std::filesystem::path path =
      data_dir() / "kernels/include/tierbench/blocks" / (std::string(format.name) + ".h");
  const std::string header = read_file(path);
  const size_t last_line = header.find("} " + ggml_block_name(format) + ";");
  if (last_line == std::string::npos)
    throw std::runtime_error(path.string() + " lacks " + ggml_block_name(format));
  const size_t begin = header.rfind("\n\n", last_line) + 2;
  return header.substr(begin, header.find('\n', last_line) - begin);
}

std::string layout_comment(const Format& weights, const Format& activations) {
  std::string comment = "//   " + block_definition(weights);
  if (&activations != &weights) comment += "\n" + block_definition(activations);
  return replaced(comment, "\n", "\n//   ");
}

toml::table templates_in(std::string_view folder, Language language) {
  const std::filesystem::path path = data_dir() / "kernels" / folder / "new.toml";
  toml::table all = parse_toml(read_file(path), path);
  return language == Language::kCsharp ? *all.at("csharp").as_table() : all;
}

}  // namespace

std::string kernel_template(const Format& format, KernelForm form, Language language) {
  const toml::table shared = templates_in("templates", language);
  const toml::table own = templates_in(format.name, language);

  std::string text = toml_text(shared.at("head"));
  for (const toml::node& used : *own.at("uses").as_array()) {
    const std::string name = toml_text(used);
    const toml::table& file = own["parts"][name].is_string() ? own : shared;
    text += "\n\n" + toml_text(file.at("parts").as_table()->at(name));
  }
  text += "\n\n" + toml_text(shared.at(form == KernelForm::kVecDot ? "vec_dot" : "descriptor"));

  const Format& activations = *find_format(format.usual_activations);
  const std::map<std::string, std::string> words = {
      {"$FORMAT", std::string(format.name)},
      {"$ACTIVATIONS", std::string(activations.name)},
      {"$X", ggml_block_name(format)},
      {"$Y", ggml_block_name(activations)},
      {"$LAYOUT", layout_comment(format, activations)},
      {"$QK", std::to_string(format.block_elements)},
      {"$STEP", std::to_string(format.block_elements / activations.block_elements)},
  };
  for (const auto& [word, meaning] : words) text = replaced(text, word, meaning);
  return text + "\n";
}

}  // namespace tb
