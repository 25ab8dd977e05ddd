// Another tool's results, through to a stored run and back.
#include "fuzz/target.h"
#include "imports/import.h"
#include "imports/imported_text.h"
#include "support/error.h"

namespace tb::fuzz {
namespace {

constexpr std::string_view kTableSeed = R"(## A title
**main**
| model | size | backend | ngl | threads | test | t/s |
|---|--:|---|--:|--:|--:|--:|
| llama 8B Q4_K - Medium | 4.58 GiB | CUDA | 99 | 8 | pp512 | 1,234.50 ± 0.21 |
| llama 8B Q4_K - Medium | 4.58 GiB | CPU | 0 | 8 | tg128 @ d2048 | **3.25 +/- 0.01** (+5%) |

build: abc (1)

<summary>This PR</summary>
> model | pp512 t/s | tg128 t/s
> --|--|--
> m | 2.5 | OOM
)";

constexpr std::string_view kCsvSeed =
    "sep=;\r\nmodel_filename;cpu_info;gpu_blas;n_prompt;n_gen;avg_ns;avg_ts;stddev_ts\r\n"
    "\"C:\\a\\m-q8_0.gguf\";\"A \"\"CPU\"\"\";0;512;0;5,12E+09;100,5;0,25\r\n"
    "/home/a/m.gguf;RPC[a:1];1;0;128;1280000000;100;0\r\nTotal;;;;;;;\r\n";

constexpr std::string_view kJsonSeed = R"(a line of the log
[{"model_type":"m Q8_0","n_threads":2,"flash_attn":true,"n_prompt":8,"n_gen":0,"avg_ns":80,
"avg_ts":1e8,"test_time":"2026-01-01T00:00:00Z","samples_ns":[70,"90"]}]
{"n_gen":4,"n_depth":16,"avg_ts":2.5,"stddev_ts":0.1,"build_commit":"abc","build_number":1}
)";

constexpr std::string_view kBenchmarkSeed = R"({"context":{"date":"today","cpu":"A CPU",
"library_build_type":"debug","cpu_scaling_enabled":true},"benchmarks":[
{"name":"a/8","run_type":"iteration","threads":1,"real_time":2,"cpu_time":2,"bytes":1e9,"x":NaN},
{"name":"a/8","run_type":"iteration","real_time":3,"time_unit":"us","bytes":2e9},
{"name":"b_mean","repetitions":3,"real_time":5,"label":"l"},{"name":"b_stddev","real_time":1},
{"name":"b_BigO"},{"name":"c","error_occurred":true,"error_message":"no"}]}
)";

std::vector<std::string> import_seeds() {
  std::string utf16;
  for (const char c : kCsvSeed) utf16 += {c, '\0'};
  return {std::string(kTableSeed), std::string(kCsvSeed), std::string(kJsonSeed),
          std::string(kBenchmarkSeed), utf16};
}

void run_import(std::string_view input) {
  const ImportedRun run = import_results(input, "results.txt", "");
  imported_text(run);
  imported_markdown(run);
  const std::filesystem::path folder = scratch_folder() / "imported";
  std::filesystem::remove_all(folder);
  save_imported_run(run, folder);
  std::string read_back;
  try {
    read_back = imported_json(load_imported_run(folder));
  } catch (const InputError& error) {
    read_back = error.what();
  }
  require(read_back == imported_json(run), "an import opens as it was stored");
}

}  // namespace

const Target kImportTarget = {"import", import_seeds, run_import};

}  // namespace tb::fuzz
