#include "render/explanation_text.h"

#include <fmt/color.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "judge/figures.h"
#include "support/text.h"

namespace tb {
namespace {

constexpr size_t kListedInstructions = 48;
constexpr double kHotInstruction = 0.05;  // of the time
constexpr double kWellExplained = 0.5;
constexpr int kLabelWidth = 30;

class ExplanationText {
 public:
  ExplanationText(const ExplainedCall& call, const ExplanationStyle& style)
      : call_(call), style_(style) {
    text_ =
        styled(fmt::emphasis::bold, fmt::format("{} by {} rows of {}, from L2",
                                                counted(call.tokens, "token"), call.rows, call.k)) +
        "\n\n";
    add_sentences();
    add_figures();
    for (const ExplainedArm& arm : call.arms) {
      for (const HotLoop& loop : arm.loops) add_loop(arm, loop);
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  [[nodiscard]] std::string styled(fmt::text_style look, const std::string& text) const {
    return style_.colour ? fmt::format(look, "{}", text) : text;
  }

  void add_sentences() {
    for (const std::string& sentence : call_.differences) text_ += sentence + "\n";
    for (const ExplainedArm& arm : call_.arms) {
      if (arm.limit.empty()) continue;
      const double share = arm.bounds.at(arm.limit) / arm.cycles_per_32_weights;
      const std::string name = arm.limit == "chain"   ? "its dependency chain"
                               : arm.limit == "issue" ? "the number of its instructions"
                                                      : "its " + arm.limit + " instructions";
      text_ += fmt::format("The nearest limit of {} is {}, at {} of its time.\n", arm.id, name,
                           percent_figure(std::min(share, 1.0)));
      if (share < kWellExplained)
        text_ +=
            "The rest goes to what has no limit here, such as cache misses and mispredicted "
            "branches.\n";
    }
  }

  void add_row(const std::string& label,
               const std::function<std::string(const ExplainedArm&)>& cell,
               const std::function<bool(const ExplainedArm&)>& stands_out = nullptr) {
    text_ += fmt::format("{:{}}", label, kLabelWidth);
    for (const ExplainedArm& arm : call_.arms) {
      const std::string padded =
          fmt::format("  {:>{}}", cell(arm), std::max<size_t>(arm.id.size(), 12));
      text_ += stands_out && stands_out(arm) ? styled(fmt::fg(fmt::terminal_color::red), padded)
                                             : padded;
    }
    text_ += "\n";
  }

  void add_number(const std::string& label, double ExplainedArm::* figure) {
    add_row(label, [&](const ExplainedArm& arm) { return fmt::format("{:.2f}", arm.*figure); });
  }

  void add_parts(std::map<std::string, double> ExplainedArm::* parts, bool marks_limit) {
    std::map<std::string, double> all;
    for (const ExplainedArm& arm : call_.arms) {
      for (const auto& [name, value] : arm.*parts) all[name] += value;
    }
    std::vector<std::pair<std::string, double>> largest_first(all.begin(), all.end());
    std::ranges::sort(largest_first, std::greater(), [](const auto& each) { return each.second; });
    for (const auto& each : largest_first) {
      const std::string& name = each.first;
      add_row(
          "  " + replaced(name, "_", " "),
          [&](const ExplainedArm& arm) {
            return fmt::format("{:.2f}", (arm.*parts).contains(name) ? (arm.*parts).at(name) : 0);
          },
          [&](const ExplainedArm& arm) { return marks_limit && arm.limit == name; });
    }
  }

  void add_figures() {
    text_ += "\n";
    add_row("", [](const ExplainedArm& arm) { return arm.id; });
    add_row("GMAC/s", [](const ExplainedArm& arm) { return speed_figure(arm.gmac_s); });
    // Arms list their bandwidth roofs alike, after a compute roof of their own.
    for (size_t i = 0; i < call_.arms.front().roofs.size(); ++i) {
      const std::string& roof = call_.arms.front().roofs[i].roof;
      add_row(
          fmt::format("  of the {} roof", roof.find('/') != std::string::npos ? "compute" : roof),
          [&](const ExplainedArm& arm) {
            return fmt::format("{:.0f}%", 100 * arm.roofs[i].share);
          });
    }
    add_number("Instructions per 32 weights", &ExplainedArm::instructions_per_32_weights);
    add_parts(&ExplainedArm::classes, false);
    if (!call_.arms.front().limit.empty()) {
      add_number("  of these, spills", &ExplainedArm::spills_per_32_weights);
      add_number("  reloads", &ExplainedArm::reloads_per_32_weights);
      add_number("  loads that split lines", &ExplainedArm::split_loads_per_32_weights);
    }
    add_number("Cycles per 32 weights", &ExplainedArm::cycles_per_32_weights);
    if (!call_.arms.front().limit.empty()) text_ += "  the least that each allows:\n";
    add_parts(&ExplainedArm::bounds, true);
  }

  void add_loop(const ExplainedArm& arm, const HotLoop& loop) {
    text_ +=
        "\n" +
        styled(fmt::emphasis::bold, fmt::format("{}: {} of the time in {}", arm.id,
                                                percent_figure(loop.time_share), loop.function)) +
        "\n    time   count\n";
    const size_t listed = style_.whole_loops
                              ? loop.instructions.size()
                              : std::min(loop.instructions.size(), kListedInstructions);
    std::string source;
    for (const LoopInstruction& each : std::span(loop.instructions).first(listed)) {
      const std::string figures =
          fmt::format("  {:5.1f}%  {:6.3f}  ", 100 * each.time_share, each.count);
      std::string line =
          (each.time_share >= kHotInstruction ? styled(fmt::fg(fmt::terminal_color::red), figures)
                                              : figures) +
          fmt::format("{:48}", each.text);
      if (std::exchange(source, each.source) != each.source)
        line += " " + styled(fmt::emphasis::faint, each.source);
      if (!each.note.empty())
        line += " " + styled(fmt::fg(fmt::terminal_color::yellow), "<- " + each.note);
      text_ += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    if (listed < loop.instructions.size())
      text_ += fmt::format("  and {} more; --all lists them\n", loop.instructions.size() - listed);
  }

  const ExplainedCall& call_;
  const ExplanationStyle& style_;
  std::string text_;
};

}  // namespace

std::string explanation_text(const ExplainedCall& call, const ExplanationStyle& style) {
  return ExplanationText(call, style).text();
}

}  // namespace tb
