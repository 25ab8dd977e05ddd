#include "imports/google_benchmark.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "imports/input_text.h"
#include "imports/limits.h"
#include "imports/numbers.h"
#include "results/json_text.h"

namespace tb {
namespace {

// Any other number in an entry is a counter.
constexpr std::string_view kNotCounters[] = {"family_index", "per_family_instance_index",
                                             "repetitions",  "repetition_index",
                                             "threads",      "iterations",
                                             "real_time",    "cpu_time"};

struct Benchmark {
  std::string name;
  std::vector<const Json*> repetitions;
  std::map<std::string, const Json*> aggregates;
  const Json* first = nullptr;
  std::string error;
};

// Before `run_name` and `aggregate_name`, only a suffix of the name marked an aggregate.
std::pair<std::string, std::string> name_and_aggregate(const Json& entry) {
  const auto name = entry.at("name").get<std::string>();
  std::string aggregate = entry.value("aggregate_name", "");
  if (aggregate.empty() && entry.value("run_type", "") != "iteration") {
    for (const std::string suffix : {"mean", "median", "stddev", "BigO", "RMS"}) {
      if (name.ends_with("_" + suffix)) aggregate = suffix;
    }
  }
  const bool suffixed = !aggregate.empty() && name.ends_with("_" + aggregate);
  const size_t size = name.size() - (suffixed ? aggregate.size() + 1 : 0);
  return {entry.value("run_name", name.substr(0, size)), aggregate};
}

void add_entry(Benchmark& benchmark, const Json& entry, const std::string& aggregate) {
  if (entry.value("error_occurred", false)) {
    benchmark.error = "failed: " + entry.value("error_message", "");
  } else if (entry.value("skipped", false)) {
    benchmark.error = "skipped: " + entry.value("skip_message", "");
  } else if (aggregate.empty()) {
    benchmark.repetitions.push_back(&entry);
  } else {
    benchmark.aggregates[aggregate] = &entry;
  }
}

// In the order of their first entries: repetitions may be interleaved.
std::vector<Benchmark> benchmarks_in(const Json& entries, std::vector<std::string>& notes) {
  if (!entries.is_array()) throw InputError("'benchmarks' is not a list");
  std::vector<Benchmark> benchmarks;
  std::map<std::pair<std::string, int64_t>, size_t> places;
  for (const Json& entry : entries) {
    const auto [name, aggregate] = name_and_aggregate(entry);
    if (aggregate == "BigO" || aggregate == "RMS") {
      notes.push_back(fmt::format("{} of {} is left out: it is a fit", aggregate, storable(name)));
      continue;
    }
    const auto [place, fresh] =
        places.try_emplace({name, entry.value("family_index", int64_t{0})}, benchmarks.size());
    if (fresh) benchmarks.push_back({.name = name, .first = &entry});
    add_entry(benchmarks[place->second], entry, aggregate);
  }
  return benchmarks;
}

double nanoseconds(const Json& entry, const char* field) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const Json time = entry.value(field, Json());
  if (!time.is_number() || time.get<double>() < 0 || time.get<double>() > 1e18) {
    throw InputError(fmt::format("{} is {}, which is not a time", field, cited(time.dump())));
  }
  const std::string unit = entry.value("time_unit", "ns");
  for (const auto& [name, ns] : kUnits) {
    if (unit == name) return time.get<double>() * ns;
  }
  throw InputError(fmt::format("time_unit is {}, and not ns, us, ms or s", cited(unit)));
}

void set_means(ImportedRow& row, std::span<const Json* const> entries) {
  std::vector<double> times;
  std::map<std::string, std::vector<double>> counters;
  for (const Json* entry : entries) {
    times.push_back(nanoseconds(*entry, "real_time"));
    if (entry->contains("cpu_time")) counters["cpu_ns"].push_back(nanoseconds(*entry, "cpu_time"));
    for (const auto& item : entry->items()) {
      if (item.value().is_number() && std::ranges::count(kNotCounters, item.key()) == 0) {
        counters[storable(item.key())].push_back(item.value().get<double>());
      }
    }
  }
  row.ns = mean_of(times);
  row.spread = spread_of(times);
  row.repetitions = std::ssize(times);
  for (const auto& [name, values] : counters) row.counters[name] = mean_of(values);
}

// With `--benchmark_report_aggregates_only`, these are all there is.
void set_from_aggregates(ImportedRow& row, const std::map<std::string, const Json*>& aggregates) {
  auto centre = aggregates.find("mean");
  if (centre == aggregates.end()) centre = aggregates.find("median");
  if (centre == aggregates.end()) throw InputError("it has no repetition, mean or median");
  set_means(row, {&centre->second, 1});
  row.repetitions = std::max<int64_t>(0, centre->second->value("repetitions", int64_t{0}));
  if (aggregates.contains("stddev") && row.ns > 0) {
    row.spread = nanoseconds(*aggregates.at("stddev"), "real_time") / *row.ns;
  }
}

ImportedRow benchmark_row(const Benchmark& benchmark, const std::string& cpu) {
  ImportedRow row;
  row.test = storable(benchmark.name);
  row.threads = std::max<int64_t>(0, benchmark.first->value("threads", int64_t{0}));
  row.cpu = cpu;
  if (benchmark.first->contains("label")) {
    row.settings["label"] = storable(benchmark.first->value("label", ""));
  }
  if (!benchmark.error.empty()) {
    row.error = storable(benchmark.error);
  } else if (!benchmark.repetitions.empty()) {
    set_means(row, benchmark.repetitions);
  } else {
    set_from_aggregates(row, benchmark.aggregates);
  }
  return row;
}

void add_report(const JsonObject& object, Imported& imported) {
  const Json report = parse_json(object.text, object.line);
  std::string place = "Google Benchmark's report";
  try {
    const Json context = report.value("context", Json::object());
    if (imported.date.empty()) imported.date = storable(context.value("date", ""));
    if (context.value("library_build_type", "") == "debug") {
      imported.notes.emplace_back("Google Benchmark was a debug build");
    }
    if (context.value("cpu_scaling_enabled", false)) {
      imported.notes.emplace_back("frequency scaling was on");
    }
    const Json named = context.value("cpu", Json());
    const std::string cpu = named.is_string() ? storable(named.get<std::string>()) : "";
    const std::vector<Benchmark> benchmarks =
        benchmarks_in(report.at("benchmarks"), imported.notes);
    if (imported.rows.size() + benchmarks.size() > import_limits::kRows) {
      throw InputError(fmt::format("over {} rows; split the file", import_limits::kRows));
    }
    for (const Benchmark& benchmark : benchmarks) {
      place = "benchmark " + cited(benchmark.name);
      imported.rows.push_back(benchmark_row(benchmark, cpu));
    }
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}: {}", place, json_complaint(error)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
}

}  // namespace

Imported google_benchmark_rows(std::span<const JsonObject> reports) {
  Imported imported{.tool = Tool::kGoogleBenchmark};
  for (const JsonObject& report : reports) add_report(report, imported);
  return imported;
}

}  // namespace tb
