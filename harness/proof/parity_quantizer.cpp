// A module's activation quantizer against the reference's bytes.
#include "proof/parity.h"

namespace tb {
namespace {

struct QuantizerInput {
  const char* name;
  // Each group that shares a scale has one value that `leads`, and one random `unit` of size.
  float (*value)(Random& random, bool leads, float unit);
};

float either_sign(Random& random, float value) { return random.below(2) == 0 ? value : -value; }

float half_way(Random& random) {
  return either_sign(random,
                     static_cast<float>(random.below(random.below(4) == 0 ? 2 : 127)) + 0.5F);
}

constexpr auto kQuantizerInputs = std::to_array<QuantizerInput>({
    {"normal values", [](Random& random, bool, float unit) { return random.normal() * unit; }},
    {"zeros", [](Random& random, bool, float) { return either_sign(random, 0); }},
    {"one value among zeros",
     [](Random& random, bool leads, float unit) { return either_sign(random, leads ? unit : 0); }},
    {"equal peaks of both signs",
     [](Random& random, bool, float unit) { return either_sign(random, unit); }},
    {"exact ties", [](Random& random, bool leads,
                      float) { return leads ? either_sign(random, 127) : half_way(random); }},
    {"the neighbours of ties",
     [](Random& random, bool leads, float) {
       const float tie = half_way(random);
       return leads ? either_sign(random, 127) : std::nextafter(tie, either_sign(random, 200));
     }},
    // Here it shows whether the scale's inverse is rounded as the reference rounds it.
    {"ties at any scale",
     [](Random& random, bool leads, float unit) {
       return unit * (leads ? either_sign(random, 127) : half_way(random));
     }},
    {"values whose f16 scale is subnormal",
     [](Random& random, bool, float unit) { return random.normal() * unit * 1e-5F; }},
    {"tiny values",
     [](Random& random, bool, float unit) { return random.normal() * unit * 1e-30F; }},
    {"short fractions, which are ties in a float format",
     [](Random& random, bool, float) {
       return either_sign(random, static_cast<float>(random.below(4 << random.below(12))) / 64);
     }},
});

void fill_groups(std::span<float> values, size_t group, const QuantizerInput& input,
                 Random& random) {
  for (size_t begin = 0; begin < values.size(); begin += group) {
    const size_t leader = random.below(group);
    const auto unit = static_cast<float>(std::exp(12 * random.uniform() - 6));
    for (size_t i = 0; i < group; ++i) values[begin + i] = input.value(random, i == leader, unit);
  }
}

}  // namespace

void check_quantizer(const tb_quantizer& quantizer, uint64_t seed, const Announce& announce) {
  const std::string subject = std::string("the ") + quantizer.format + " quantizer";
  if (announce) announce(subject);
  const auto refuse = [&](const std::string& problem) {
    throw ProofFailure(Failure::kWrongQuantizer, subject + " on " + problem);
  };
  const Format* format = find_format(quantizer.format);
  if (format == nullptr || !format->is_for_activations())
    refuse("any values: not an activation format");
  Random random(derive_seed(seed, "quantizer"));
  GuardedBuffer input_buffer;
  GuardedBuffer row_buffer;
  for (const QuantizerInput& input : kQuantizerInputs) {
    for (const int64_t blocks : {1, 2, 3, 8, 17}) {
      for (const Position position : {Position::kAtEnd, Position::kAtStart, Position::kUnaligned}) {
        const int64_t k = blocks * length_step(format->block_elements);
        auto* values = reinterpret_cast<float*>(
            input_buffer.place(k * sizeof(float), alignof(float), position).data());
        fill_groups({values, values + k}, scale_group_of(*format), input, random);
        std::vector<std::byte> expected(format->row_bytes(k));
        format->quantize(values, expected.data(), k);

        const Bytes row = row_buffer.place(expected.size(), 1, position);
        quantizer.quantize(values, row.data(), k);
        const std::string where = std::string(input.name) + ", K = " + std::to_string(k);
        if (!row_buffer.margins_intact()) refuse(where + ": it writes outside the row");
        if (const auto at = std::ranges::mismatch(row, expected).in1; at != row.end()) {
          refuse(where + ": byte " + std::to_string(at - row.begin()) + " is not the reference's");
        }
      }
    }
  }
}

}  // namespace tb
