#include "imports/llama_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "imports/input_text.h"
#include "imports/llama_setup.h"
#include "imports/numbers.h"

namespace tb {
namespace {

constexpr double kNsPerSecond = 1e9;

NumberReader reader_for(const LlamaTable& table) {
  NumberReader numbers;
  for (const LlamaRecord& record : table.records) {
    for (const char* column : {"avg_ns", "stddev_ns", "stddev_ts"}) {
      numbers.observe(record.cell(column));
    }
    for (const std::string& column : record.rate_columns) {
      const MeanText text = split_mean(record.cell(column));
      numbers.observe(text.mean);
      numbers.observe(text.deviation);
    }
  }
  return numbers;
}

// Names the column in any complaint about its cell.
template <class Read>
auto in_column(const std::string& column, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", column, error.what()));
  }
}

// 0 for an empty cell.
int64_t count_in(const LlamaRecord& record, const std::string& column,
                 const NumberReader& numbers) {
  const std::string_view cell = record.cell(column);
  return cell.empty() ? 0 : in_column(column, [&] { return numbers.count(cell); });
}

LlamaTest test_of(const LlamaRecord& record, const NumberReader& numbers) {
  const auto count = [&](const char* column) { return count_in(record, column, numbers); };
  const std::string_view name = record.cell("test");
  std::optional<LlamaTest> test = parse_llama_test(name);
  if (!test && !name.empty()) {
    throw InputError(cited(name) + " is not a test such as pp512, tg128 @ d2048 or pp512+tg128");
  }
  if (!test) test = LlamaTest{count("n_prompt"), count("n_gen")};
  if (test->prompt + test->generated == 0) {
    throw InputError("not a result of llama-bench: it has no test, n_prompt or n_gen");
  }
  if (test->depth == 0) test->depth = count("n_depth");
  return *test;
}

void set_test(ImportedRow& row, const LlamaTest& test) {
  row.test = test.name();
  row.prompt_tokens = test.prompt;
  row.generated_tokens = test.generated;
  row.depth = test.depth;
  if (test.generated == 0) row.phase = Phase::kPrefill;
  if (test.prompt == 0) row.phase = Phase::kDecode;
}

bool says_no_figure(std::string_view cell) {
  constexpr std::string_view kWords[] = {"-",      "–",     "—",       "n/a",  "oom",
                                         "failed", "crash", "crashed", "error"};
  return std::ranges::count(kWords, lower_case(cell)) > 0;
}

void set_reported_rate(ImportedRow& row, const LlamaRecord& record, const std::string& column,
                       const NumberReader& numbers) {
  const MeanText text = split_mean(record.cell(column));
  const double rate = in_column(column, [&] { return numbers.number(text.mean); });
  if (rate == 0) throw InputError(column + ": the rate is zero");
  row.tokens_per_second = row.reported_tokens_per_second = rate;
  // Not stddev_ns, which overflows in llama-bench once a repetition takes a few seconds.
  const bool apart = text.deviation.empty();
  const std::string_view deviation = apart ? record.cell("stddev_ts") : text.deviation;
  if (deviation.empty()) return;
  const double value =
      in_column(apart ? "stddev_ts" : column, [&] { return numbers.number(deviation); });
  if (value > 0) row.spread = value / rate;  // zero stands for a single repetition
}

// llama-bench's rate is a mean of rates, which gives fast repetitions too much weight.
void set_rate_from_times(ImportedRow& row, const LlamaRecord& record, const NumberReader& numbers) {
  const auto tokens = static_cast<double>(row.prompt_tokens + row.generated_tokens);
  if (!record.samples_ns.empty()) {
    row.ns = mean_of(record.samples_ns);
    row.spread = spread_of(record.samples_ns);
    row.repetitions = std::ssize(record.samples_ns);
    row.tokens_per_second = tokens * kNsPerSecond / *row.ns;
    return;
  }
  const std::string_view cell = record.cell("avg_ns");
  if (cell.empty()) return;
  row.ns = in_column("avg_ns", [&] { return numbers.number(cell); });
  if (*row.ns < 1) throw InputError("avg_ns: the time is zero");
  const double rate = tokens * kNsPerSecond / *row.ns;
  const double excess = row.reported_tokens_per_second.value_or(rate) / rate;
  if (excess < 0.5 || excess > 10) {
    throw InputError(fmt::format(
        "avg_ns gives {:.6g} tokens/s but avg_ts is {:.6g}; has a spreadsheet taken a decimal "
        "point for a thousands separator?",
        rate, excess * rate));
  }
  // A spreadsheet may have cut the time to "4.69E+08", and then the reported rate is the nearer.
  const bool rounded = cell.find_first_of("eE") < std::string_view("4.68571").size();
  if (!rounded || !row.tokens_per_second) row.tokens_per_second = rate;
}

// A row for each of the record's columns of rates.
void add_rows(const LlamaRecord& record, const ImportedRow& setup, const NumberReader& numbers,
              std::vector<ImportedRow>& rows) {
  for (const std::string& column : record.rate_columns) {
    const RateColumn rate = rate_column(column).value_or(RateColumn{});
    ImportedRow& row = rows.emplace_back(setup);
    set_test(row, rate.test ? *rate.test : test_of(record, numbers));
    row.threads = count_in(record, "n_threads", numbers);
    if (!rate.build.empty()) row.build = rate.build;
    const std::string_view cell = record.cell(column);
    if (!cell.empty() && !says_no_figure(cell)) set_reported_rate(row, record, column, numbers);
    set_rate_from_times(row, record, numbers);
    if (row.tokens_per_second) continue;
    // A table that compares may well have gaps.
    if (cell.empty() && record.rate_columns.size() == 1) {
      throw InputError(column + ": there is no figure");
    }
    row.error = cell.empty() ? "its cell is empty" : "its cell says " + cited(cell);
  }
}

}  // namespace

Imported llama_rows(const LlamaTable& table) {
  const NumberReader numbers = reader_for(table);
  const std::set<std::string> settings = setting_columns(table.records);
  Imported imported{.tool = Tool::kLlamaBench, .notes = table.notes};
  for (const LlamaRecord& record : table.records) {
    try {
      add_rows(record, setup_of(record, settings, numbers), numbers, imported.rows);
    } catch (const InputError& error) {
      refuse_line(record.line, error.what());
    }
    if (imported.date.empty()) imported.date = storable(record.cell("test_time"));
  }
  return imported;
}

}  // namespace tb
