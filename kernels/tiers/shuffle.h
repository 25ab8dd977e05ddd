// TB_SHUFFLE(a, b, indices...) is a vector like `a`, of those elements of `a` followed by `b`.
#pragma once

// GCC has had Clang's builtin only since version 12.
#ifdef __clang__
#define TB_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define TB_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, decltype((a) == (b)){__VA_ARGS__})
#endif
