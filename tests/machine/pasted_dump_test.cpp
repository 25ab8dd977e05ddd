// Dumps as people paste them: wrapped, quoted, cut off, or from another tool.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "helpers/fixtures.h"
#include "machine/dump.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto kCpuinfoSamples =
    std::to_array({"arrowlake-285", "sapphirerapids-8480", "zen4-epyc9654", "zen5-9950x",
                   "graviton2-n1", "graviton3-v1"});

std::string shared_dump(const std::string& name) {
  return read_file(test::shared_dir() / (name + ".txt"));
}

Cpu pasted(std::string_view text) { return parse_dump(text, "paste").cpu; }

void expect_refused_paste(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { pasted(text); }, testing::ThrowsMessage<InputError>(HasSubstr(message)));
}

// A sample's lines around its flags.
struct FlagsSample {
  explicit FlagsSample(const std::string& name) {
    const std::string text = shared_dump("samples/cpuinfo/" + name);
    const size_t start = text.find(": fp") + 2;
    const size_t end = text.find('\n', start);
    before = text.substr(0, start);
    flags = text.substr(start, end - start);
    after = text.substr(end);
    cpu = pasted(text);
    // lscpu's old layout ends with the flags.
    lscpu = fmt::format(
        "Architecture: {}\nVendor ID: Any\nCPU family: 6\nModel: 1\nModel name: Any\nFlags: ",
        cpu.architecture);
  }

  std::string before, flags, after, lscpu;
  Cpu cpu;
};

std::string wrapped_at(std::string_view text, size_t width, bool between_words) {
  std::string lines;
  while (text.size() > width) {
    const size_t length = between_words ? text.rfind(' ', width) : width;
    lines.append(trim(text.substr(0, length))).append("\n");
    text.remove_prefix(length);
  }
  return lines.append(text);
}

TEST(PastedDump, FlagsMayBeWrappedAtAnyWidth) {
  TB_REQUIRE_SHARED();
  for (const char* name : kCpuinfoSamples) {
    const FlagsSample sample(name);
    for (size_t width = 24; width <= 120; ++width) {
      for (const bool between_words : {false, true}) {
        const std::string flags = wrapped_at(sample.flags, width, between_words);
        EXPECT_EQ(pasted(sample.before + flags + sample.after).features, sample.cpu.features)
            << flags;
        EXPECT_EQ(pasted(sample.lscpu + replaced(flags, "\n", "\n       ")).features,
                  sample.cpu.features)
            << flags;
      }
    }
  }
}

// A cut that loses a tier's feature is refused. Where a line break follows, it may be the true end.
TEST(PastedDump, NoCutLosesAFeatureInSilence) {
  TB_REQUIRE_SHARED();
  for (const char* name : kCpuinfoSamples) {
    const FlagsSample sample(name);
    for (size_t length = 0; length < sample.flags.size(); ++length) {
      const std::string flags = sample.flags.substr(0, length);
      for (const std::string_view ending : {"", "\n", "\nL1d cache: 64 KiB\n"}) {
        Dump dump;
        try {
          dump = parse_dump(sample.lscpu + flags + std::string(ending), "paste");
        } catch (const InputError& error) {
          EXPECT_THAT(error.what(), HasSubstr("paste:6: "));
          continue;
        }
        const bool warned = !dump.warning.empty();
        if (ending.empty() && !warned) {
          EXPECT_EQ(dump.cpu.features, sample.cpu.features) << flags;
        }
        if (!ending.empty() && warned) continue;
        for (const char* needed :
             {"avx2", "avx512vl", "avx512_vnni", "avx_vnni", "avx_vnni_int8", "asimddp", "i8mm"}) {
          EXPECT_EQ(dump.cpu.features.contains(needed), sample.cpu.features.contains(needed))
              << flags;
        }
      }
    }
  }
}

TEST(PastedDump, AWholeDumpHasNoWarning) {
  TB_REQUIRE_SHARED();
  for (const char* name : kCpuinfoSamples) {
    const FlagsSample sample(name);
    EXPECT_EQ(parse_dump(sample.before + sample.flags + sample.after, name).warning, "");
  }
}

TEST(PastedDump, MissingLinesOfFlagsAreRefused) {
  TB_REQUIRE_SHARED();
  const std::string text = shared_dump("cases/probe/wrapped-flags");
  const size_t middle = text.find("avx512vbmi");
  expect_refused_paste(text.substr(0, middle), "paste:20: the dump ends within the flags");
  for (const char* dots : {"...", "[...]", "…"}) {
    expect_refused_paste(text.substr(0, middle) + dots + text.substr(text.find("\nflush_l1d")),
                         "paste:20: the flags are shortened");
  }
  EXPECT_EQ(pasted(text.substr(0, text.find("bugs")) + "...\n").features, pasted(text).features);
}

TEST(PastedDump, ARemarkAfterTheFlagsIsNoFlag) {
  TB_REQUIRE_SHARED();
  const std::string text = shared_dump("cases/probe/no-final-newline");
  for (const char* gap : {"\n\n", "\n```\n"})
    EXPECT_FALSE(pasted(text + gap + "so no avx_vnni here\n").features.contains("avx_vnni"));
}

// From AIDA64's layout, for samples that tag their subleaves.
std::string as_raw_cpuid(const std::string& aida) {
  std::string text;
  for (const std::string& line : split(aida, "\n")) {
    const std::vector<std::string> words = split(lower_case(line), " :-[]");
    if (!line.starts_with("CPUID ") || words.size() < 6 || words[1].size() != 8) continue;
    if (words[1] == "00000000") text += "CPU 0:\n";
    text += fmt::format("   0x{} 0x{}: eax=0x{} ebx=0x{} ecx=0x{} edx=0x{}\n", words[1],
                        words.size() > 7 && words[6] == "sl" ? words[7] : "00", words[2], words[3],
                        words[4], words[5]);
  }
  return text;
}

TEST(PastedDump, RawCpuidGivesWhatAidaGives) {
  TB_REQUIRE_SHARED();
  for (const std::string name : {"zen5-9700x", "arrowlake-265k", "alderlake-12900k"}) {
    const std::string aida = shared_dump("samples/cpuid/" + name);
    const std::string raw = as_raw_cpuid(aida);
    EXPECT_EQ(pasted(raw).features, pasted(aida).features);
    EXPECT_EQ(pasted(raw).name, pasted(aida).name);
    EXPECT_EQ(pasted(raw).core_classes, pasted(aida).core_classes);
    const size_t leaf = raw.rfind("0x00000007 0x01");
    expect_refused_paste(raw.substr(0, leaf), "lacks leaf 00000007, subleaf 1");
    expect_refused_paste(raw.substr(0, leaf + 27), "expected 'leaf subleaf: eax=");
  }
  expect_refused_paste(
      "CPU:\n   vendor_id = \"GenuineIntel\"\n"
      "   0x00000011 0x00: eax=0x00000000 ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n",
      "`cpuid -r`");
}

TEST(PastedDump, MarkupChangesNothing) {
  TB_REQUIRE_SHARED();
  const std::string aida = shared_dump("samples/cpuid/zen5-9700x");
  for (const std::string& text :
       {shared_dump("cases/probe/lscpu"), shared_dump("cases/probe/wrapped-flags"),
        shared_dump("cases/probe/no-final-newline"), aida, as_raw_cpuid(aida)}) {
    const Cpu cpu = pasted(text);
    for (const std::string& paste :
         {replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"), replaced(text, "\n", "\n\n"),
          "me@box:~$ ./show-cpu\n" + text + "me@box:~$ ",
          "Architecture: a PC\n```console\n" + text + "\n```\nModel: Qwen3\n",
          "`" + std::string(trim(text)) + "`", "> > " + replaced(text, "\n", "\n> > "),
          "    " + replaced(text, "\n", "  \n    "), replaced(text, " ", "\xc2\xa0"),
          replaced(text, "512_", "512\\_"),
          replaced(text, "avx", "\x1b[01;31m\x1b[Kavx\x1b[m\x1b[K")}) {
      EXPECT_EQ(pasted(paste).features, cpu.features) << paste;
      EXPECT_EQ(folder_name(pasted(paste)), folder_name(cpu)) << paste;
    }
  }
}

TEST(Lscpu, OnATerminal) {
  const Cpu cpu = pasted(R"(Architecture:           x86_64
Vendor ID:              GenuineIntel
  BIOS Vendor ID:       Made up
  Model name:           11th Gen Intel(R) Co
                        re(TM) i7-1165G7
    BIOS Model name:    Made up
    CPU family:         6
    Model:              140
    Flags:              sse2 avx hypervisor
                         avx2 avx512f avx512
                        _vnni fsrm
Virtualization features:
  Hypervisor vendor:    Microsoft
)");
  EXPECT_EQ(cpu.name, "11th Gen Intel(R) Core(TM) i7-1165G7");
  EXPECT_EQ(cpu.microarchitecture, "Tiger Lake");
  EXPECT_EQ(cpu.hypervisor, "Hyper-V");
  EXPECT_THAT(cpu.features, ElementsAre("avx", "avx2", "avx512_vnni", "avx512f", "sse2"));
}

TEST(Lscpu, ArmCoresOfTwoKindsAreTwoClasses) {
  const Cpu cpu = pasted(R"(Architecture:            aarch64
Vendor ID:               ARM
  Model name:            Cortex-A55
    Thread(s) per core:  1
    Core(s) per cluster: 4
    Socket(s):           -
    Cluster(s):          1
    Flags:               fp asimd atomics asimddp
  Model name:            Cortex-A76
    Core(s) per cluster: 2
    Cluster(s):          3
    Flags:               fp asimd atomics fphp asimddp
)");
  EXPECT_THAT(cpu.core_classes,
              ElementsAre(CoreClass{"Cortex-A76", 6}, CoreClass{"Cortex-A55", 4}));
  EXPECT_THAT(cpu.features, ElementsAre("asimd", "asimddp", "fp"));
}

TEST(Lscpu, NamesAnArmCoreAsCpuinfoDoes) {
  const std::string flags = "Flags: fp asimd atomics asimddp\n";
  EXPECT_EQ(pasted("Architecture: aarch64\nModel name: Neoverse-N1\n" + flags).name, "Neoverse N1");
  EXPECT_EQ(pasted("Architecture: aarch64\nModel name: -\n" + flags).name, "unnamed Arm core");
  EXPECT_EQ(pasted("Architecture: aarch64\nModel: 1\n" + flags).architecture, "aarch64");
}

TEST(Lscpu, SaysWhyItCannotTell) {
  const std::string arm = "Architecture: aarch64\nFlags: fp asimd\n";
  expect_refused_paste("Architecture: x86_64\nModel: 1\n",
                       "paste:1: this processor has no line 'Flags'");
  expect_refused_paste("Architektur: x86_64\nMarkierungen: sse2\n", "LC_ALL=C lscpu");
  expect_refused_paste("Architecture: armv7l\nFlags: half thumb neon\n", "every supported CPU has");
  expect_refused_paste(arm + arm, "paste:3: a second machine");
}

}  // namespace
}  // namespace tb
