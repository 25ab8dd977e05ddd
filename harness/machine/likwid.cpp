#include "machine/likwid.h"

#ifdef TB_LIKWID_MARKERS
#include <likwid.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <span>

#include "support/text.h"

namespace tb {
namespace {

// likwid writes "-", "nil" or "nan" where it has no value.
std::optional<double> finite_number(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return !text.empty() && *end == '\0' && std::isfinite(value) ? std::optional(value)
                                                               : std::nullopt;
}

std::optional<double> number_after(std::string_view line, std::string_view label) {
  const size_t at = line.find(label);
  if (at == std::string_view::npos) return {};
  const std::vector<std::string> words = split(line.substr(at + label.size()), " \t");
  return words.empty() ? std::nullopt : finite_number(words.front());
}

// A row ends in one value for each CPU. Names are not quoted, so a metric's may hold commas.
void add_csv_row(std::span<const std::string> row, size_t cpus, bool is_event,
                 LikwidTables& tables) {
  std::vector<double> values;
  for (const std::string& field : row.last(cpus)) {
    if (const std::optional<double> value = finite_number(field)) values.push_back(*value);
  }
  if (values.empty()) return;
  const double sum = std::reduce(values.begin(), values.end());
  std::string name = row.front();
  if (is_event) {
    // A group without metrics lists the run time among its events.
    if (row[1] != "TSC") tables.events[name] += sum;
    return;
  }
  for (const std::string& piece : row.subspan(1, row.size() - cpus - 1)) name += ", " + piece;
  tables.metrics.push_back({name, sum, sum / static_cast<double>(values.size())});
}

}  // namespace

std::string likwid_complaint(const ChildOutput& output) {
  std::string said;
  for (const std::string& line : output.lines) {
    const bool banner = trim(line).empty() || line.starts_with("---") || line.starts_with("CPU ");
    if (!banner && said.size() < 200) said += (said.empty() ? ": " : " ") + std::string(trim(line));
  }
  return (output.exit.ok() ? "printed no result" : output.exit.describe()) + said;
}

std::string widest_load_kernel(const Cpu& cpu) {
  if (cpu.architecture != "x86_64") return "load";
  if (cpu.features.contains("avx512f")) return "load_avx512";
  return cpu.features.contains("avx") ? "load_avx" : "load_sse";
}

std::optional<BenchReading> parse_likwid_bench(const std::vector<std::string>& lines) {
  BenchReading reading;
  for (const std::string& line : lines) {
    if (const auto mb_s = number_after(line, "MByte/s:")) reading.gb_s = *mb_s / 1000;
    const std::optional<double> cpu = number_after(line, "running on hwthread");
    if (cpu && line.starts_with("Group:")) reading.cpus.push_back(static_cast<int>(*cpu));
  }
  std::ranges::sort(reading.cpus);
  return reading.gb_s > 0 ? std::optional(reading) : std::nullopt;
}

LikwidTables parse_likwid_csv(const std::vector<std::string>& lines) {
  LikwidTables tables;
  size_t cpus = 0;  // 0 outside the tables that have a column for each CPU
  bool of_events = false;
  for (const std::string& line : lines) {
    const std::vector<std::string> row = split(line, ",");
    if (row.empty() || row.front() == "TABLE" || row.front() == "STRUCT") {
      cpus = 0;
    } else if (row.front() == "Event" || row.front() == "Metric") {
      of_events = row.front() == "Event";
      cpus = std::ranges::count_if(row, [](const std::string& heading) {
        return heading.starts_with("HWThread ") || heading.starts_with("Core ");
      });
    } else if (cpus > 0 && row.size() > cpus) {
      add_csv_row(row, cpus, of_events, tables);
    }
  }
  return tables;
}

const LikwidMarkers* likwid_markers() {
#ifdef TB_LIKWID_MARKERS
  const auto mark = [](ThreadPool& pool, bool starting) {
    pool.run([=](int /*thread*/) {
      (starting ? likwid_markerStartRegion : likwid_markerStopRegion)("calls");
    });
    pool.park();  // the arm may have threads of its own
  };
  static const LikwidMarkers markers = {likwid_markerInit, mark, likwid_markerClose};
  return &markers;
#else
  return nullptr;
#endif
}

}  // namespace tb
