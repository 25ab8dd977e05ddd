// A stored run, through to its verdicts in every form that `show` prints.
#include "fuzz/run_seeds.h"
#include "fuzz/target.h"
#include "imports/imported_text.h"
#include "results/archive.h"
#include "results/json_text.h"
#include "results/markdown.h"
#include "results/summary.h"

namespace tb::fuzz {
namespace {

void run_stored(std::string_view input) {
  const std::string_view first_line = input.substr(0, input.find('\n'));
  scratch_file("run.json", first_line);
  scratch_file("samples.jsonl", input.substr(std::min(first_line.size() + 1, input.size())));
  if (is_imported_run(scratch_folder())) {
    const ImportedRun run = load_imported_run(scratch_folder());
    imported_json(run);
    imported_text(run);
    imported_markdown(run);
    return;
  }
  const Run run = load_run(scratch_folder());
  const Verdicts verdicts = judge(run);
  json_document(to_json(verdicts));
  summary_text(run, verdicts);
  cells_text(verdicts);
  markdown_text(run, verdicts);
}

}  // namespace

const Target kRunTarget = {"run", run_seeds, run_stored};

}  // namespace tb::fuzz
