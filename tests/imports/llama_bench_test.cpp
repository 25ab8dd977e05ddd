#include <gmock/gmock.h>

#include "imports/import.h"
#include "imports/imported_text.h"
#include "imports/input_text.h"
#include "imports/numbers.h"

namespace tb {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

const std::string kHead = "| model | test | t/s |\n|---|--:|--:|\n";
const std::string kCsvHead = "model_type,n_prompt,n_gen,avg_ns,avg_ts\n";

using Rates = std::vector<std::pair<std::string, double>>;

Rates rates_in(std::string_view text) {
  Rates rates;
  for (const ImportedRow& row : parse_results(text).rows) {
    rates.emplace_back(row.test, row.tokens_per_second.value_or(-1));
  }
  return rates;
}

std::string refusal_of(std::string_view text) {
  try {
    parse_results(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(ImportedNumbers, ReadEveryConvention) {
  const NumberReader numbers;
  for (const char* text :
       {"1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1,2345E+03"})
    EXPECT_EQ(numbers.number(text), 1234.5) << text;
  for (const char* text :
       {"", "-1", "nan", "inf", "1e999", "1.2.3", "12,34.5", "12 5", "0x10", "5x"})
    EXPECT_THROW(static_cast<void>(numbers.number(text)), InputError) << text;
}

TEST(ImportedNumbers, AnAmbiguousOneFollowsItsFileOrIsRefused) {
  EXPECT_THAT(rates_in(kHead + "|m|pp1|1,234 ± 0.5|"), ElementsAre(Pair("pp1", 1234)));
  EXPECT_THAT(rates_in(kHead + "|m|pp1|1,234 ± 0,5|"), ElementsAre(Pair("pp1", 1.234)));
  EXPECT_THAT(refusal_of(kHead + "|m|pp1|1,234|"), AllOf(HasSubstr("line 3"), HasSubstr("1,234")));
  EXPECT_THAT(rates_in(R"({"n_gen": 8, "avg_ts": 1.234})"), ElementsAre(Pair("tg8", 1.234)));
}

TEST(ImportedMarkdown, ReadsAThread) {
  const Imported imported =
      parse_results("I ran `llama-bench | tee log`, on two builds.\n\n**main**\n```\n" + kHead +
                    "==== Repacked 225 tensors\n"
                    "| llama 8B Q4_K - Medium | pp 512 | 10.50 ± 0.21 |\n\nbuild: abc (1)\n```\n"
                    "| threads | watts |\n|--|--|\n| 4 | 65 |\n\nThis PR:\n"
                    "> model | fa | test | t/s\n> --|--|--|--\n"
                    "> m | 1 | tg128 @ d2048 | **3.25 +/- 0.01** (+5%)\n"
                    "> m | 0 | pp512+tg128 | OOM\n> m | 0 | tg32@pp64 | 2.5\n");
  ASSERT_EQ(imported.rows.size(), 4);
  const ImportedRow& first = imported.rows[0];
  EXPECT_EQ(std::tie(first.test, first.format, first.build, first.heading),
            std::tuple("pp512", "q4_k", "abc (1)", "main"));
  EXPECT_DOUBLE_EQ(*first.spread, 0.02);
  const ImportedRow& second = imported.rows[1];
  EXPECT_EQ(
      std::tie(second.depth, second.phase, second.tokens_per_second, second.heading, second.build),
      std::tuple(2048, Phase::kDecode, 3.25, "This PR", ""));
  EXPECT_THAT(second.settings, ElementsAre(Pair("flash_attn", "1")));
  EXPECT_FALSE(imported.rows[2].phase || imported.rows[2].tokens_per_second);
  EXPECT_THAT(imported.rows[2].error, HasSubstr("OOM"));
  EXPECT_EQ(imported.rows[3].test, "tg32 @ d64");
  EXPECT_THAT(imported.notes, ElementsAre(HasSubstr("line 12 is left out")));
}

TEST(ImportedMarkdown, ReadsTablesThatCompare) {
  const Imported builds =
      parse_results("|test|t/s (main)|t/s PR|Speedup|\n|-|-|-|-|\n|pp8|1.5|3.0|2.0|");
  ASSERT_EQ(builds.rows.size(), 2);
  EXPECT_EQ(std::tie(builds.rows[1].build, builds.rows[1].tokens_per_second),
            std::tuple("PR", 3.0));
  EXPECT_EQ(builds.rows[0].build, "main");
  EXPECT_THAT(rates_in("|model|TG-128 t/s|pp512|\n|-|-|-|\n|m|2.5|40|"),
              ElementsAre(Pair("tg128", 2.5), Pair("pp512", 40)));
}

TEST(ImportedFiles, NameTheLineOfABadRow) {
  const std::pair<std::string, const char*> cases[] = {
      {kHead + "|m|pp8|fast|", "line 3: t/s: 'fast'"},
      {kHead + "|m|pp8|-3.5|", "line 3: t/s: '-3.5'"},
      {kHead + "|m|pp8||", "line 3: t/s: there is no figure"},
      {kHead + "|m|xx8|3.5|", "line 3: 'xx8' is not a test"},
      {kHead + "|m|pp8|3.5|\n|m|tg", "line 4: 2 values under the 3 headings"},
      {"|m|pp8|3.5|\n" + kHead, "line 1: a row with no headings"},
      {kHead + "|m|pp8|3.5|\n" + kCsvHead, "line 4: CSV follows a Markdown table"},
      {kCsvHead + "m,8,0,1000000000,8,5\n", "line 2: 6 values under the 5 headings"},
      {kCsvHead + "m,8,0,1000000000,\"8.0", "line 2: a quote opens"},
      {kCsvHead + "m,8,0,1000000000,8.000.000\n", "thousands separator"},
      {"[\n{\"n_gen\": 8, \"avg_ts\": 2},\n{\"n_gen\": 8,", "line 3: the object that opens"},
      {"[\n{\"n_gen\": 8, \"avg_ts\": 2},\n", "line 1: the list that opens"},
      {"{\"n_gen\": 8,\n\"avg_ts\": 2 3}", "line 2: not JSON"},
      {"{\"avg_ts\": " + std::string(100000, '[') + "}", "nested too deeply"},
      {kHead, "no rows"},
      {"hello", "found no results"},
      {"PK\3\4", "save the sheet as CSV"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(cause));
}

TEST(ImportedFiles, TakeNoRowForAHeaderOfTests) {
  for (const std::string& text :
       std::vector<std::string>{"model\ttest\tt/s\nm\tpp8\t2.5 +/- 0.1\nm\ttg8\tOOM\n",
                                kHead + "|m|pp8|2.5 +/- 0.1|\n|-|-|-|\n|m|tg8|OOM|\n|-|-|-|\n"}) {
    EXPECT_THAT(rates_in(text), ElementsAre(Pair("pp8", 2.5), Pair("tg8", -1))) << text;
  }
}

TEST(ImportedCsv, ReadsWhatSpreadsheetsSave) {
  for (const std::string& text :
       std::vector<std::string>{kCsvHead + "\"a, \"\"b\"\"\",1024,0,2000000000,512.5\n",
                                "sep=;\r\nMy results;;\r\n\r\nn_prompt;n_gen;avg_ns;avg_ts;;\r\n"
                                "1.024;0;2.000.000.000;512,5;;\r\n;;;;;\r\nTotal;0;1;1;;\r\n",
                                "model\ttest\tt/s\nm\tpp1024\t512,00 \xb1 0,10\n"}) {
    EXPECT_THAT(rates_in(text), ElementsAre(Pair("pp1024", 512))) << text;
  }
  EXPECT_THAT(rates_in(kCsvHead + "m,64,0,4.69E+08,137.07"), ElementsAre(Pair("pp64", 137.07)));
}

TEST(ImportedJson, TakesTheRateFromTheSamplesAndPassesOverALog) {
  const Imported imported = parse_results(
      "ggml: found 0 devices\n[\nloading\n"
      R"({"n_prompt": 0, "n_gen": 4, "avg_ts": 2.67, "samples_ns": [1e9, 3e9]}])");
  ASSERT_EQ(imported.rows.size(), 1);
  EXPECT_EQ(imported.rows[0].tokens_per_second, 2);
  EXPECT_EQ(imported.rows[0].reported_tokens_per_second, 2.67);
  EXPECT_NEAR(*imported.rows[0].spread, 0.7071, 1e-4);
}

TEST(ImportedRows, TellAGpuFromABuildForOne) {
  const Imported imported = parse_results(
      "|backend|ngl|test|t/"
      "s|\n|CUDA|99|pp8|1|\n|CUDA|0|pp8|1|\n|Zen4|99|pp8|1|\n|Metal,BLAS||pp8|1|");
  const auto on_gpu = testing::Field(&ImportedRow::on_gpu, true);
  EXPECT_THAT(imported.rows, ElementsAre(on_gpu, Not(on_gpu), Not(on_gpu), on_gpu));
}

TEST(ImportedText, HoldsNoFolderOrHost) {
  for (const char* text : {"/home/ann/m.gguf", R"(run C:\Users\ann\m.gguf)", "C:/Users/ann/m.gguf",
                           "~ann/m.gguf", "BM_read//home/ann/m.gguf", "RPC[ann:50052] m.gguf"}) {
    EXPECT_THAT(storable(text), AllOf(HasSubstr("m.gguf"), Not(HasSubstr("ann")))) << text;
  }
  EXPECT_EQ(storable("BM_copy/8/threads:2"), "BM_copy/8/threads:2");
}

TEST(ImportedText, StaysTextInMarkdown) {
  const ImportedRun run = import_results(kHead + "|<b>\\|x|pp8|1.5|", "a.md", "");
  EXPECT_THAT(imported_markdown(run), HasSubstr("\\<b\\>\\|x"));
}

TEST(ImportedFiles, AnyDamageGivesRowsOrAnInputError) {
  const std::string whole[] = {
      "# a\n" + kHead + "|m|pp8 @ d1|1,234.5 ± 0.1|\nbuild: x", kCsvHead + "\"m\",8,0,1e9,8.0\n",
      R"([{"n_gen": 4, "avg_ts": 2.5, "samples_ns": [1e9, "3"]}])",
      R"({"context": {}, "benchmarks": [{"name": "a_mean", "real_time": 1, "x": NaN}]})"};
  constexpr std::string_view kMarks = "|,;\"\\{}[]:\n -0e\xb1";
  int refused = 0;
  for (const std::string& text : whole) {
    ASSERT_EQ(refusal_of(text), "accepted");
    for (size_t at = 0; at < text.size(); ++at) {
      refusal_of(text.substr(0, at));
      for (const char mark : kMarks) {
        refused += refusal_of(std::string(text).replace(at, 1, 1, mark)) == "accepted" ? 0 : 1;
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace tb
