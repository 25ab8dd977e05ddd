// A kind of arm: all that the harness must know about one source of kernels.
// A new kind is a folder with a class of this interface, and a row in `arm_kinds`.
#pragma once

#include <any>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "arms/arm.h"
#include "arms/arm_context.h"
#include "proof/proof.h"
#include "records/arm.h"
#include "records/workload.h"
#include "support/files.h"

namespace tb {

class ArmKind;

// What an arm means for one format on this machine.
struct ArmChoice {
  const ArmKind* kind = nullptr;
  ArmInfo info;
  const Format* format = nullptr;
  FilePaths files;                 // that `reopen` will need
  std::optional<Variant> variant;  // if it has a kernel's descriptor, as golden vectors need
  std::any details;                // its kind's own
  bool format_unknown = false;     // its source could not be read, so it takes any format offered
  bool lacks_format = false;       // its source runs here, but not in this format

  [[nodiscard]] std::string id() const { return info.id.text(); }
  [[nodiscard]] bool runnable() const { return info.unavailable.empty(); }
};

// What an arm costs in a cell, beside its timed calls.
struct ArmOverhead {
  std::vector<std::string> weight_copies;  // arms that give one name share that copy
  double set_up_seconds = 0;
  bool evaluates_context = false;  // it reaches a model's depth by evaluating that many tokens
  bool checked_in_floats = false;  // its output check repeats each product in floats
};

struct ProofCost {
  int proofs = 0;
  int cached = 0;      // of those
  double seconds = 0;  // on one core
};

// Whatever takes an id as typed throws InputError for a bad one, with a suggestion.
class ArmKind {
 public:
  virtual ~ArmKind() = default;

  // ---- Parsing, which looks at no file

  // What its arms have before the colon.
  [[nodiscard]] virtual std::string name() const = 0;
  // Of the path that `rest`, the text after that colon, begins with.
  [[nodiscard]] virtual size_t path_length(std::string_view rest) const = 0;
  // In the order that ids have them.
  [[nodiscard]] virtual std::vector<std::string> modes() const { return {}; }
  // As in ArmInfo. Resolving or reopening such an arm may add formats to the catalogue.
  [[nodiscard]] virtual bool own_engine() const { return false; }

  // ---- Resolving and describing

  // The absolute path that the id names.
  [[nodiscard]] virtual std::filesystem::path locate(const ArmId& id,
                                                     const ArmContext& context) const {
    return context.locate(id.path);
  }
  // Null if the arm can be of several formats.
  [[nodiscard]] virtual const Format* named_format(const ArmId& id,
                                                   const ArmContext& context) const;
  // All that the id means for the format; at least one. They may be unable to run here.
  [[nodiscard]] virtual std::vector<ArmChoice> resolve(const ArmId& id, const Format& format,
                                                       const ArmContext& context) const = 0;
  // All that it could mean, in any format that it leaves open.
  [[nodiscard]] virtual std::vector<ArmChoice> resolve_all(const ArmId& id,
                                                           const ArmContext& context) const;
  // An arm of a planned run, by its resolved id and the run's files. Compiles nothing.
  [[nodiscard]] virtual ArmChoice reopen(const ArmId& id, const Format& format,
                                         const FilePaths& files) const = 0;
  // The id of an arm that runs the same code for all of `formats`, if another is known to.
  [[nodiscard]] virtual std::optional<ArmId> equivalent(
      const ArmChoice& /*arm*/, std::span<const Format* const> /*formats*/) const {
    return {};
  }
  // A file of text as the model's token ids, by the arm's own engine.
  [[nodiscard]] virtual std::vector<int32_t> tokenize(const ArmChoice& arm,
                                                      const std::filesystem::path& /*model*/,
                                                      const std::filesystem::path& /*text*/) const {
    throw InputError(arm.id() + " has no tokenizer");
  }
  // Throws InputError if one process cannot load these arms, with a second copy of each baseline.
  virtual void check_capacity(std::span<const ArmChoice* const> /*baselines*/,
                              std::span<const ArmChoice* const> /*candidates*/) const {}

  // ---- Proving and tracing

  // The proofs that the arms' `variant` and `matrix_variant` name.
  [[nodiscard]] virtual std::vector<Proof> prove(std::span<const ArmChoice> arms, uint64_t seed,
                                                 const ProofOptions& options) const = 0;

  // What `prove` will take for the arm, if that is worth a place in a plan.
  [[nodiscard]] virtual ProofCost proof_cost(const ArmChoice& /*arm*/) const { return {}; }

  // ---- Estimating

  // Empty if the arm can run the workload.
  [[nodiscard]] virtual std::string why_unfit(const ArmChoice& /*arm*/,
                                              const Workload& /*workload*/) const {
    return {};
  }
  // A small workload whose speed forecasts the arm's at every level.
  [[nodiscard]] virtual Workload rehearsal(const Format& format, Phase phase) const;
  // `plain_bytes` is the size of the workload's weights as a file has them.
  [[nodiscard]] virtual ArmOverhead overhead(const ArmChoice& arm, const Workload& /*workload*/,
                                             double /*plain_bytes*/, bool control) const {
    return {{control ? "control" : arm.info.id.has_mode(kRepacked) ? arm.id() : arm.info.layout}};
  }

  // ---- Instantiating

  // Does whatever could fail half way through a run that goes down to `deepest`.
  virtual void prepare(const ArmChoice& /*arm*/, Level /*deepest*/) const {}
  // A control is a second copy of the code, on separately packed weights.
  [[nodiscard]] virtual std::unique_ptr<Arm> instantiate(const ArmChoice& arm,
                                                         CellResources& resources,
                                                         bool control) const = 0;

  // ---- Lending its engine to kernels

  // The whole of what the id names, once it is known to take kernels.
  [[nodiscard]] virtual ArmChoice open_engine(const ArmId& id,
                                              const ArmContext& /*context*/) const {
    throw InputError(id.text() +
                     ": has no engine; name a llama.cpp build, as in ggml:../llama.cpp");
  }
  // Empty if the engine can run a kernel of the format.
  [[nodiscard]] virtual std::string why_cannot_host(const ArmChoice& engine,
                                                    const Format& /*format*/) const {
    return engine.id() + " has no engine";
  }
  // An arm for the `model` level, at which the engine runs this kernel and its own code for the
  // rest.
  [[nodiscard]] virtual std::unique_ptr<Arm> host(const ArmChoice& engine,
                                                  const Variant& /*kernel*/,
                                                  CellResources& /*resources*/,
                                                  bool /*control*/) const {
    throw std::logic_error(engine.id() + " was given a kernel");
  }
};

std::vector<const ArmKind*>& arm_kinds();

// Null if there is none.
const ArmKind* find_kind(std::string_view name);

// Throws InputError if this build has none, as for a run of another.
const ArmKind& kind_of(const ArmId& id);

}  // namespace tb
