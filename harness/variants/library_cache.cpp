// Running compilers. For each recipe the cache lists the files that its last build read; a library
// is named after the recipe and the content of those files.
#include "variants/library_cache.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "machine/process.h"
#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/scratch_folder.h"
#include "support/text.h"

namespace tb {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// Returns the command's standard output.
std::string run_compiler(const Words& command, const std::string& failure) {
  if (find_program(command.front()).empty())
    throw InputError(fmt::format("{}: there is no program {}", failure, command.front()));
  const ChildOutput output = run_program(command);
  if (!output.exit.ok())
    throw InputError(fmt::format("{}: {} {}", failure, command.front(), output.exit.describe()));
  return output.text();
}

// The files that a make rule "target: a b\ c" depends on.
Words prerequisites(std::string_view rule) {
  Words files(1);
  for (size_t i = rule.find(':') + 1; i < rule.size(); ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += rule[++i];
    } else if (pair == "\\\n" || rule[i] == ' ' || rule[i] == '\n') {
      files.emplace_back();
    } else {
      files.back() += rule[i];
    }
  }
  std::erase(files, "");
  return files;
}

std::string content_hash(const Words& files) {
  std::string hashes;
  for (const std::string& file : files)
    hashes += fs::is_regular_file(file) ? hash_of(read_file(file)) : "gone";
  return hash_of(hashes);
}

bool is_for_cxx_only(const std::string& flag) {
  return flag == "-fno-rtti" || flag == "-fvisibility-inlines-hidden" ||
         flag.starts_with("-std=c++") || flag.starts_with("-std=gnu++");
}

Words compile_command(const LibraryRecipe& recipe, const fs::path& source, const Words& outputs,
                      bool as_c = false) {
  const bool is_c = as_c || source.extension() == ".c";
  Words command = {recipe.compiler.program, "-std=c++20", "-fPIC"};
  append(command, recipe.compile_flags);
  if (source == recipe.sources.at(0)) append(command, recipe.first_source_flags);
  append(command, recipe.compiler.flags);
  if (is_c) std::erase_if(command, is_for_cxx_only);
  append(command, outputs);
  append(command, {"-MT", "library", "-x", is_c ? "c" : "c++", fs::absolute(source)});
  return command;
}

// Leaves "library" in the scratch, and returns the files that were read.
Words compile_and_link(const LibraryRecipe& recipe, const ScratchFolder& scratch) {
  Words inputs;
  Words link = {recipe.compiler.program, recipe.program ? "-pie" : "-shared", "-o",
                scratch / "library"};
  for (const fs::path& source : recipe.sources) {
    const std::string object = scratch / fmt::format("{}.o", link.size());
    const std::string rule = scratch / "rule";
    run_compiler(compile_command(recipe, source, {"-c", "-o", object, "-MD", "-MF", rule}),
                 source.string() + " does not compile");
    append(inputs, prerequisites(read_file(rule)));
    link.push_back(object);
  }
  append(link, recipe.link_flags);
  append(link, recipe.compiler.flags);
  run_compiler(link, recipe.name + " does not link");
  return inputs;
}

std::string recipe_hash(const LibraryRecipe& recipe) {
  Words words = {run_compiler({recipe.compiler.program, "--version"}, "not a compiler")};
  for (const fs::path& source : recipe.sources) append(words, compile_command(recipe, source, {}));
  append(words, recipe.link_flags);
  return hash_of(fmt::to_string(fmt::join(words, "\n")));
}

bool any_written_since(const Words& files, fs::file_time_type start) {
  return std::ranges::any_of(files, [&](const std::string& file) {
    std::error_code gone;
    const auto written = fs::last_write_time(file, gone);
    return written > start && written <= fs::file_time_type::clock::now();
  });
}

}  // namespace

fs::path cache_dir() {
  if (const std::string own = environment("TIERBENCH_CACHE"); !own.empty())
    return fs::absolute(own);
  if (const std::string caches = environment("XDG_CACHE_HOME"); !caches.empty())
    return fs::absolute(caches) / "tierbench";
  if (const std::string home = environment("HOME"); !home.empty())
    return fs::absolute(home) / ".cache/tierbench";
  throw InputError("HOME is not set; name a folder for compiled kernels in TIERBENCH_CACHE");
}

fs::path created_cache_dir() {
  fs::path folder = cache_dir();
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) {
    throw InputError(fmt::format("{}: {}; name another folder in TIERBENCH_CACHE", folder.string(),
                                 error.message()));
  }
  return folder;
}

fs::path build_library(const LibraryRecipe& recipe) {
  const std::string key = recipe_hash(recipe);
  const fs::path listing = cache_dir() / (key + ".inputs");
  const auto library_of = [&](const Words& inputs) {
    return cache_dir() / fmt::format("{}-{}{}", recipe.name, hash_of(key + content_hash(inputs)),
                                     recipe.program ? "" : ".so");
  };
  if (std::error_code unreadable; fs::exists(listing, unreadable)) {
    fs::path library = library_of(split(read_file(listing), "\n"));
    if (fs::exists(library)) return library;
  }

  const ScratchFolder scratch(created_cache_dir() / "building-");  // on the cache's file system
  fmt::print(stderr, "Compiling {}\n", recipe.name);
  const auto start = fs::file_time_type::clock::now();
  const Words inputs = compile_and_link(recipe, scratch);
  fs::path library = library_of(inputs);
  // Otherwise the cache would keep the old code under the hash of the new source.
  if (any_written_since(inputs, start))
    throw InputError(recipe.name + ": a source changed while it was compiled; try again");
  if (!fs::exists(library)) fs::rename(scratch / "library", library);
  replace_file(listing, fmt::to_string(fmt::join(inputs, "\n")));
  return library;
}

Words files_read(const LibraryRecipe& recipe, const fs::path& source) {
  return prerequisites(run_compiler(compile_command(recipe, source, {"-MM", "-w"}),
                                    source.string() + " does not compile"));
}

std::string source_hash(const LibraryRecipe& recipe, const fs::path& source) {
  return content_hash(files_read(recipe, source));
}

Words errors_of(const LibraryRecipe& recipe, bool as_c) {
  // Code is generated, since only then does an instruction beyond the flags fail.
  Words command = {"env", "LC_ALL=C"};
  append(command, compile_command(recipe, recipe.sources.at(0),
                                  {"-O0", "-w", "-S", "-o", "-", "-MD", "-MF", "/dev/null"}, as_c));
  ChildOutput output = run_program(command, {.read_errors = true});
  std::erase_if(output.lines, [&](const std::string& line) {
    return output.exit.ok() || line.find("error: ") == std::string::npos;
  });
  return output.lines;
}

std::string flag_complaint(const Compiler& compiler, const Words& flags) {
  const LibraryRecipe recipe{
      .compiler = compiler, .sources = {"/dev/null"}, .compile_flags = flags};
  const auto [exit, lines] =
      run_program(compile_command(recipe, recipe.sources[0], {"-M"}), {.read_errors = true});
  if (exit.ok()) return {};
  constexpr std::string_view kError = "error: ";
  for (const std::string& line : lines) {
    if (const size_t at = line.find(kError); at != std::string::npos)
      return line.substr(at + kError.size());
  }
  return "it " + exit.describe();
}

}  // namespace tb
