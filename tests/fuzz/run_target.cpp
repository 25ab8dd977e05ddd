// A stored run, through to its verdicts in every form that `show` prints.
#include "fuzz/run_seeds.h"
#include "fuzz/target.h"
#include "records/run_folder.h"
#include "render/markdown.h"
#include "render/summary.h"
#include "render/verdicts_json.h"

namespace tb::fuzz {
namespace {

void run_stored(std::string_view input) {
  const std::string_view first_line = input.substr(0, input.find('\n'));
  scratch_file("run.json", first_line);
  scratch_file("samples.jsonl", input.substr(std::min(first_line.size() + 1, input.size())));
  const Run run = load_run(scratch_folder());
  const Verdicts verdicts = judge(run);
  verdicts_document(verdicts);
  summary_text(run, verdicts);
  cells_text(verdicts);
  markdown_text(run, verdicts);
}

}  // namespace

const Target kRunTarget = {"run", run_seeds, run_stored};

}  // namespace tb::fuzz
