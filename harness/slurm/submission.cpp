#include "slurm/submission.h"

#include <fmt/format.h>

#include <algorithm>

#include "records/run_folder.h"
#include "slurm/commands.h"
#include "support/files.h"
#include "support/json_fields.h"
#include "support/json_text.h"

namespace tb::slurm {

TB_JSON_FIELDS(Job, name, node, constraint, id, fate, reason)

namespace {

constexpr const char* kSubmissionFile = "submission.json";
constexpr int kSubmissionSchema = 1;

Json json_of(const Submission& submission) {
  return {{"schema", kSubmissionSchema}, {"name", submission.name}, {"jobs", submission.jobs}};
}

// Whole or not.
bool has_readable_run(const Submission& submission, const Job& job) {
  try {
    load_run(submission.run_of(job));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::string fate_lines(const Submission& submission, const Job& job, size_t width) {
  std::string text = fmt::format("{:{}}  {:11} {}{}{}\n", job.target(), width,
                                 job.id.empty() ? "no job" : "job " + job.id, name_of(job.fate),
                                 job.reason.empty() ? "" : ": ", job.reason);
  if (!job.ended() || job.fate == Fate::kComplete) return text;
  if (const auto log = submission.file_of(job, ".log"); std::filesystem::exists(log))
    text += fmt::format("{:{}}  its log is {}\n", "", width, log.string());
  if (has_readable_run(submission, job))
    text += fmt::format("{:{}}  its run keeps what it had measured\n", "", width);
  return text;
}

}  // namespace

Submission load_submission(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / kSubmissionFile;
  if (!std::filesystem::exists(file)) {
    throw InputError(
        fmt::format("{}: not a submission: there is no {}", folder.string(), kSubmissionFile));
  }
  const std::string text = read_file(file);
  Submission submission{.folder = folder};
  reading(file.string(), [&] {
    const ParsedJson json = ParsedJson::parse(text);
    if (json.at("schema").get<int>() > kSubmissionSchema)
      throw InputError("written by a newer tierbench");
    get_field(json, "name", submission.name);
    get_field(json, "jobs", submission.jobs);
  });
  return submission;
}

void save_submission(const Submission& submission) {
  replace_file(submission.folder / kSubmissionFile, json_document(json_of(submission)));
}

std::string outcome_text(const Submission& submission) {
  size_t width = 1;
  for (const Job& job : submission.jobs) width = std::max(width, job.target().size());
  std::string text;
  std::vector<std::string> runs;
  for (const Job& job : submission.jobs) {
    text += fate_lines(submission, job, width);
    if (job.ended() && has_readable_run(submission, job)) runs.push_back(submission.run_of(job));
  }
  if (!submission.ended()) {
    text +=
        fmt::format("\nThe jobs go on. Gather their runs with:\n  tierbench submit --gather {}\n",
                    shell_words({submission.folder}));
  } else if (runs.size() > 1) {
    text += fmt::format("\nCompare the runs with:\n  tierbench compare {} --out {}\n",
                        shell_words(runs), shell_words({submission.folder / "comparison"}));
  } else if (runs.size() == 1) {
    text += fmt::format("\nSee the only run with:\n  tierbench show {}\n", shell_words(runs));
  }
  return text;
}

std::string outcome_json(const Submission& submission) {
  Json json = json_of(submission);
  json["folder"] = submission.folder.string();
  for (size_t i = 0; i < submission.jobs.size(); ++i) {
    const Job& job = submission.jobs[i];
    json["jobs"][i]["run"] =
        has_readable_run(submission, job) ? Json(submission.run_of(job).string()) : Json();
  }
  return json_document(json);
}

}  // namespace tb::slurm
