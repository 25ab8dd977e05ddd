/* Between the harness, the loader and the plug-in.
 *
 * The harness writes a table, and TB_PLUG_TABLE names it. The files that the table names lie in its
 * folder. Its words are separated by spaces:
 *
 *   first line  the plug-in, and a copy of the libggml-base that it was compiled for
 *   each other  a kernel: the GGUF type; the module and the kernel's index in it; the same for the
 *               quantizer; the elements and bytes of a block of activations; the CPU flags that it
 *               needs, each after a comma; and to the end of the line, the arm's id
 *   or          TB_PLUG_ATTENTION; the module whose attention kernel serves; the flags; the id
 */
#ifndef TIERBENCH_PLUGIN_PROTOCOL_H
#define TIERBENCH_PLUGIN_PROTOCOL_H

#define TB_PLUG_TABLE "TIERBENCH_PLUG"
#define TB_PLUG_ATTENTION "attention"
#define TB_PLUG_QUIET "TIERBENCH_PLUG_QUIET" /* if set, it does not report what it took */
#define TB_PLUG_BUFFER "TIERBENCH"           /* its buffer type, as llama.cpp's log names it */

/* Every version of ggml holds this message. It is in two parts, so that tierbench does not. */
#define TB_GGML_MARK_START "not enough space in the "
#define TB_GGML_MARK_END "context's memory pool"

#ifdef __cplusplus
extern "C" {
#endif

/* Offers the kernels to the CPU backend `cpu`, a ggml_backend_reg_t, which must not have listed its
 * buffer types yet. Returns null, or why it cannot. */
const char* tierbench_plug(const char* table, void* cpu);

#ifdef __cplusplus
}
#endif

#endif
