/* What LD_PRELOAD names. Every process that inherits the variable gets it, so it needs only the C
 * library, and loads the plug-in only when llama.cpp first turns to its CPU backend. It ends a
 * program that has another ggml, which would otherwise crash or run without the kernels. */
#define _GNU_SOURCE /* NOLINT(readability-identifier-naming) */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol.h"

static char plugin_path[2 * PATH_MAX];
static void* base_library;

static void refuse(const char* subject, const char* reason) {
  fprintf(stderr, "tierbench: %s: %s\n", subject, reason);
  _exit(2);
}

static int is_same_content(const char* first_path, const char* second_path) {
  FILE* first = fopen(first_path, "rb");
  FILE* second = fopen(second_path, "rb");
  int same = first != NULL && second != NULL;
  for (int byte = 0; same && byte != EOF;) {
    byte = getc_unlocked(first);
    same = byte == getc_unlocked(second);
  }
  if (first != NULL) fclose(first);
  if (second != NULL) fclose(second);
  return same;
}

/* Python loads libraries with RTLD_LOCAL, where RTLD_NEXT does not look. */
static void* find_in_any_library(const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
  for (const struct link_map* each = _r_debug.r_map; each != NULL && found == NULL;
       each = each->l_next) {
    void* library = dlopen(each->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (library == NULL) continue;
    found = dlsym(library, name);
    dlclose(library);
  }
  return found;
}

static void check_the_build(void) {
  const char* table = getenv(TB_PLUG_TABLE);
  if (table == NULL) refuse(TB_PLUG_TABLE, "is not set; `tierbench plug DIR --env` prints it");
  char plugin[NAME_MAX + 1];
  char copy[NAME_MAX + 1];
  FILE* file = fopen(table, "r");
  if (file == NULL || fscanf(file, "%255s %255s", plugin, copy) != 2 || !strchr(table, '/'))
    refuse(table, "cannot be read; run `tierbench plug` again");
  fclose(file);
  const int folder = (int)(strrchr(table, '/') - table);
  char copy_path[sizeof plugin_path];
  snprintf(plugin_path, sizeof plugin_path, "%.*s/%s", folder, table, plugin);
  snprintf(copy_path, sizeof copy_path, "%.*s/%s", folder, table, copy);

  Dl_info ggml;
  if (!dladdr(find_in_any_library("ggml_init"), &ggml)) refuse("ggml", "its library is not found");
  if (!is_same_content(ggml.dli_fname, copy_path)) {
    refuse(ggml.dli_fname,
           "the program uses this library, and the kernels were set up for another build, or "
           "before this one changed; run `tierbench plug` with the program's own build");
  }
  base_library = dlopen(ggml.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

static void* function_of_the_build(const char* name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, check_the_build);
  return dlsym(base_library, name);
}

static void plug_once(void* cpu) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static void* plugged;
  pthread_mutex_lock(&mutex);
  if (plugged != cpu) {
    void* plugin = dlopen(plugin_path, RTLD_NOW);
    if (plugin == NULL) refuse("the plug-in does not load", dlerror());
    const char* (*plug)(const char*, void*) = dlsym(plugin, "tierbench_plug");
    const char* problem = plug(getenv(TB_PLUG_TABLE), cpu);
    if (problem != NULL) refuse("the kernels cannot be plugged in", problem);
    plugged = cpu;
  }
  pthread_mutex_unlock(&mutex);
}

/* These two take the place of ggml's. Every version and fork calls the first when it starts. */
void ggml_time_init(void) {
  void (*own)(void) = function_of_the_build("ggml_time_init");
  own();
}

void* ggml_backend_reg_get_proc_address(void* backend, const char* name) {
  const char* (*name_of)(void*) = function_of_the_build("ggml_backend_reg_name");
  void* (*own)(void*, const char*) = function_of_the_build("ggml_backend_reg_get_proc_address");
  if (strcmp(name_of(backend), "CPU") == 0) plug_once(backend);
  return own(backend, name);
}

/* The first object is the program. Constants lie in a segment that cannot be written. */
static int holds_ggml(struct dl_phdr_info* program, size_t size, void* unused) {
  (void)size, (void)unused;
  static const char kMark[] = TB_GGML_MARK_START TB_GGML_MARK_END;
  for (int i = 0; i < program->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &program->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_W)) != PF_R) continue;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const void* start = (const void*)(program->dlpi_addr + segment->p_vaddr);
    if (memmem(start, segment->p_filesz, kMark, sizeof kMark - 1) != NULL) return 1;
  }
  return -1;
}

/* A program's calls of its own functions never come here. */
__attribute__((constructor)) static void refuse_static_ggml(int count, char** arguments) {
  if (dl_iterate_phdr(holds_ggml, NULL) == 1) {
    refuse(count > 0 ? arguments[0] : "the program",
           "has ggml linked in statically; build it with -DBUILD_SHARED_LIBS=ON");
  }
}
