"""Copies of a packaged llama.cpp, with and without planted faults, and small models for them."""

import shutil

import gguf
import numpy as np

# tierbench compiles its own files against a build's headers, so a definition there takes the place
# of the library's.
PATCH = """
#ifndef PATCHED_{name}
#define PATCHED_{name}
#include <dlfcn.h>
extern "C" void {name}({parameters}) {{
  static const auto own = (decltype(&{name}))dlsym(RTLD_NEXT, "{name}");
  {body}
}}
#endif
"""

# On several threads it is right, as one thread cannot know when the others have finished.
ATTENTION_PATCH = PATCH.format(
    name="ggml_compute_forward_flash_attn_ext",
    parameters="const int* thread_and_count, ggml_tensor* node",
    body="""own(thread_and_count, node);
    for (int64_t i = 0; thread_and_count[1] == 1 && i < ggml_nelements(node); ++i)
      ((float*)node->data)[i] *= 1.05f;""",
)


def dot_patch(types, length="n", factor=1):
    return PATCH.format(
        name=f"ggml_vec_dot_{types}",
        parameters="int n, float* s, size_t bs, const void* x, size_t bx, const void* y, "
        "size_t by, int nrc",
        body=f"own({length}, s, bs, x, bx, y, by, nrc); *s *= {factor};",
    )


def patched_build(build, folder, patch):
    include = copy_build(build, folder) / "include"
    include.unlink()
    include.mkdir()
    for header in (*build.glob("include/gg*.h"), *build.glob("include/llama*.h")):
        (include / header.name).write_text(header.read_text() + patch * (header.name == "ggml.h"))
    return folder


def copy_build(build, folder, libraries=("libggml", "libllama")):
    """Copies the build's own libraries, and links those that they need."""
    (folder / "lib").mkdir(parents=True)
    (folder / "include").symlink_to(build / "include")
    for library in (build / "lib").glob("*.so*"):
        if not library.name.startswith(("libggml", "libllama")):
            (folder / "lib" / library.name).symlink_to(library)
        elif library.name.startswith(libraries):
            shutil.copy(library, folder / "lib", follow_symlinks=False)
    return folder


def write_model(
    path, architecture, kind=gguf.GGMLQuantizationType.Q8_0, width=512, letters=False, hidden=256
):
    """One small layer. qwen2 is llama with biases, and our engine does not know it."""
    random = np.random.default_rng(1)
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_tokenizer_model("llama" if letters else "none")
    if letters:  # a token for each of 93 characters, of which the first stands for a space
        writer.add_token_list(["<unk>", "<s>", "</s>", "\u2581", *map(chr, range(33, 125))])
    writer.add_vocab_size(96)
    writer.add_block_count(1)
    writer.add_context_length(1024)
    writer.add_embedding_length(hidden)
    writer.add_feed_forward_length(width)
    writer.add_head_count(hidden // 64)
    writer.add_layer_norm_rms_eps(1e-6)
    shapes = {"token_embd": (96, hidden), "blk.0.ffn_down": (hidden, width)}
    shapes |= {f"blk.0.ffn_{name}": (width, hidden) for name in ("gate", "up")}
    shapes |= {f"blk.0.attn_{name}": (hidden, hidden) for name in ("q", "k", "v", "output")}
    for name, shape in shapes.items():
        values = random.normal(0, 0.06, shape).astype(np.float32)
        if kind.name.startswith("IQ"):  # which the package cannot quantize
            elements, size = gguf.GGML_QUANT_SIZES[kind]
            blocks = random.integers(0, 256, (values.size // elements, size), np.uint8)
            blocks[:, :2] = np.array([5e-5], np.float16).view(np.uint8)
            writer.add_tensor(name + ".weight", blocks.reshape(shape[0], -1), raw_dtype=kind)
        else:
            writer.add_tensor(name + ".weight", gguf.quantize(values, kind), raw_dtype=kind)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(name + ".weight", np.ones(hidden, np.float32))
    for name in "qkv" if architecture == "qwen2" else "":
        writer.add_tensor(f"blk.0.attn_{name}.bias", np.zeros(hidden, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
