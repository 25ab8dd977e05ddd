// One function for each kind of vector file, and what they share. They run in a child process.
#pragma once

#include <filesystem>

#include "proof/parity_call.h"
#include "proof/vectors/node.h"
#include "variants/variant.h"

namespace tb::vectors {

// One case of a file, and the way to report on it.
struct Case {
  const Node& file;
  const Node& fields;
  const std::vector<Variant>& variants;  // some may be unable to run
  const std::filesystem::path& scratch_folder;
  int output;

  // The subject passes unless `body` throws ArmFault.
  void check(const std::string& subject, const std::function<void()>& body) const;
  void skip(const std::string& subject, const std::string& reason) const;
};

// Throws ArmFault, naming the first byte that differs.
void require_bytes(std::span<const std::byte> got, std::span<const std::byte> expected);

// The rows of the case's field `key`, each of `n` elements.
RowList rows_in(const Case& item, const char* key, const Format& format, int64_t count);

// The reference's quantizer, and that of each module which holds one of the variants.
void check_quantizers(const Case& item, const Format& format, const Node& input,
                      const Row& expected);

// The dot products of the case's weight rows and its token, by the reference and by every variant.
void check_products(const Case& item, const Format& weights, const Format& activations,
                    const Operands& operands);

void check_dot(const Case& item);
void check_activation(const Case& item);
void check_layout(const Case& item);
void check_activation_layout(const Case& item);
void check_container(const Case& item);
void check_model(const Case& item);

}  // namespace tb::vectors
