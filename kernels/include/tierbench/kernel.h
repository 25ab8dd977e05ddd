/* The C interface between a module of kernels and the harness.
 *
 * The harness allocates every buffer and kernels keep no state. Packed weights, prepared
 * activations and scratch start on a 64-byte boundary. Plain weights, quantized rows and the
 * output may start anywhere. No routine may touch a byte beyond a buffer's stated size.
 */
#ifndef TIERBENCH_KERNEL_H
#define TIERBENCH_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Raised whenever a structure below changes. Fields are only ever appended. */
#define TB_INTERFACE_VERSION 1

typedef enum tb_exactness {
  TB_EXACT,      /* the reference's bits */
  TB_REORDERED,  /* the same integers, another float order */
  TB_REQUANTIZED /* activation scales coarser than ggml's for this weight format */
} tb_exactness;

/* No quantizer emits the code -128 and the sign method cannot negate it, so it is opt-in. */
enum { TB_ACCEPTS_ACTIVATION_MINUS_128 = 1, TB_ACCEPTS_WEIGHT_MINUS_128 = 2 };

/* A gathered list of tokens. */
typedef struct tb_tokens {
  int64_t count;
  const void* const* quantized; /* one row in the activation format per token */
} tb_tokens;

/* One call of the matrix routine: a range of weight rows times a list of tokens. */
typedef struct tb_product {
  const void* weights; /* the whole matrix, in the kernel's layout */
  int64_t rows;        /* of the whole matrix */
  int64_t k;
  int64_t row_begin; /* a multiple of row_granule */
  int64_t row_end;   /* a multiple of row_granule, or `rows` */
  tb_tokens tokens;
  const void* prepared; /* what `prepare` made of the whole list; null without `prepare` */
  float* out;           /* row r of token t goes to out[t * out_stride + r] */
  int64_t out_stride;
  void* scratch; /* this thread's own; null without `scratch_bytes` */
} tb_product;

typedef struct tb_kernel {
  const char* name;    /* "r4" in q8_0/r4 */
  const char* summary; /* one line, for `tierbench list` */
  const char* source;  /* __FILE__ */
  const char* weight_format;
  const char* activation_format;
  tb_exactness exactness;
  uint32_t flags;
  /* `best` is the kernel of highest priority in the highest tier. 0 is never dispatched. */
  int32_t priority;

  /* Kernels of one format that name the same layout share buffers. Null: plain rows, no packer. */
  const char* layout;
  size_t (*packed_bytes)(int64_t rows, int64_t k);
  void (*pack)(const void* plain, int64_t rows, int64_t k, void* packed);

  /* Optional. Fills the part of `prepared` for tokens [begin, end) of the list. `begin` is a
   * multiple of token_granule, and `end` is one too or the list's length. */
  size_t (*prepared_bytes)(int64_t tokens, int64_t k);
  void (*prepare)(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared);

  /* Optional: per-thread scratch for a call with up to this many tokens. */
  size_t (*scratch_bytes)(int64_t tokens, int64_t k);
  void (*multiply)(const tb_product* product);

  int32_t row_granule;
  int32_t token_granule;
  int32_t tile_tokens; /* the fewest tokens that reach the routine's widest path */

  /* The tb_roof sequence that bounds the kernel. Null: the tier's highest roof. */
  const char* roof;
  /* Mnemonics, separated by spaces, that must execute in every call. A suffix fixes the operand
   * width in bits, as in "vpdpbusd:512". Null declares nothing. */
  const char* instructions;
  /* Further mnemonics that must execute in a call with tile_tokens tokens. */
  const char* tile_instructions;
} tb_kernel;

/* Quantizes one token's `k` activations to the bytes that the reference quantizer gives. */
typedef struct tb_quantizer {
  const char* format;
  void (*quantize)(const float* values, void* row, int64_t k);
} tb_quantizer;

/* An instruction sequence in independent chains, with its operands in registers. */
typedef struct tb_roof {
  const char* sequence;
  int64_t macs_per_iteration;
  /* The result depends on all the work, which keeps the compiler from dropping any. */
  int32_t (*run)(int64_t iterations);
} tb_roof;

typedef struct tb_module {
  uint32_t interface_version;
  const char* tier;
  const char* compiler;
  size_t kernel_count;
  const tb_kernel* const* kernels;
  size_t quantizer_count;
  const tb_quantizer* const* quantizers;
  size_t roof_count;
  const tb_roof* const* roofs;
  /* Reads `bytes` (a multiple of 4096) with the tier's widest loads. May be null. */
  int32_t (*read_memory)(const void* data, size_t bytes);
  /* The rest of the forward pass. Private to one build of tierbench; null in other modules. */
  const struct tb_model_ops* model_ops;
} tb_module;

/* The one symbol that a module exports. */
const tb_module* tierbench_module(void);

#ifdef __cplusplus
}
#endif

/* Registration goes through linker sections, so opening a module runs none of its code. */
#define TB_PASTE_(a, b) a##b
#define TB_PASTE(a, b) TB_PASTE_(a, b)
#define TB_REGISTER_(type, object)                          \
  static const type* const TB_PASTE(tb_entry_, __COUNTER__) \
      __attribute__((used, section(#type "s"))) = &(object)

#define TB_REGISTER_KERNEL(kernel) TB_REGISTER_(tb_kernel, kernel)
#define TB_REGISTER_QUANTIZER(quantizer) TB_REGISTER_(tb_quantizer, quantizer)
#define TB_REGISTER_ROOF(roof) TB_REGISTER_(tb_roof, roof)

/* Defines `routine`, a matrix routine over plain rows, from a ggml-style dot product:
 *   void vec_dot(int n, float* s, size_t bs, const void* w, size_t bw, const void* a, size_t ba,
 *                int nrc);
 * It visits 16 rows for each token in turn, as ggml does, so that the rows stay in cache. */
#define TB_LIFT_VEC_DOT(routine, vec_dot, block_elements, block_bytes)                       \
  static void routine(const tb_product* p) {                                                 \
    const int64_t row_bytes = p->k / (block_elements) * (int64_t)(block_bytes);              \
    for (int64_t first = p->row_begin; first < p->row_end; first += 16) {                    \
      const int64_t last = first + 16 < p->row_end ? first + 16 : p->row_end;                \
      for (int64_t t = 0; t < p->tokens.count; ++t) {                                        \
        for (int64_t r = first; r < last; ++r) {                                             \
          vec_dot((int)p->k, p->out + t * p->out_stride + r, 0,                              \
                  (const char*)p->weights + r * row_bytes, 0, p->tokens.quantized[t], 0, 1); \
        }                                                                                    \
      }                                                                                      \
    }                                                                                        \
  }

#endif
