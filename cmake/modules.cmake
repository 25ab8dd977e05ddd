# Builds one shared library per tier from the table in kernels/tiers/tiers.json.

include(${CMAKE_CURRENT_LIST_DIR}/tables.cmake)

# Aligned loops keep two builds of one source from differing by where the code happens to lie.
set(TIERBENCH_MODULE_FLAGS -O3 -ffp-contract=off -fno-math-errno -fno-exceptions -fno-rtti
                           -falign-functions=64 -falign-loops=64)

# A source names its tiers, or groups of them, in a comment line "// Tiers: avx arm".
function(tierbench_sources_for tier result)
  set(chosen)
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} line REGEX "^// Tiers: " LIMIT_COUNT 1)
    if(NOT line)
      message(FATAL_ERROR "${source} has no line \"// Tiers: ...\"")
    endif()
    foreach(word ${tier} ${tier_${tier}_groups})
      if("${line} " MATCHES " ${word} ")
        list(APPEND chosen ${source})
        break()
      endif()
    endforeach()
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

# Sets `result` to whether the compiler takes the tier's flags and header. If it does not, the
# program finds the reason in <tier>.unbuilt. Only a success is remembered.
function(tierbench_check_tier tier result)
  set(header ${kernels_dir}/tiers/${tier_${tier}_header})
  set(command ${CMAKE_CXX_COMPILER} -std=c++20 ${tier_${tier}_flags} -Wno-psabi -I${kernels_dir}
              -I${kernels_dir}/include -fsyntax-only -include ${header} -x c++ /dev/null)
  set(${result} TRUE PARENT_SCOPE)
  if("plain" IN_LIST tier_${tier}_groups OR "${tier_${tier}_checked}" STREQUAL "${command}")
    return()
  endif()
  execute_process(COMMAND ${command} RESULT_VARIABLE status ERROR_VARIABLE errors)
  if(status EQUAL 0)
    set(tier_${tier}_checked "${command}" CACHE INTERNAL "")
    file(REMOVE ${TIERBENCH_MODULE_DIR}/${tier}.unbuilt)
    return()
  endif()
  message(WARNING "The tier ${tier} is left out:\n${errors}")
  string(REGEX MATCH "error: ([^;\n]*)" cause "${errors}")
  string(REPLACE "${PROJECT_SOURCE_DIR}/" "" cause "${CMAKE_MATCH_1}")
  file(WRITE ${TIERBENCH_MODULE_DIR}/${tier}.unbuilt
       "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} cannot build it: ${cause}\n")
  file(REMOVE ${TIERBENCH_MODULE_DIR}/${tier}.so)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${kernels_dir}/tiers/*.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(${result} FALSE PARENT_SCOPE)
endfunction()

# Adds the target module_<name>, which builds <name>.so and <name>.manifest from those SOURCES
# that ask for the tier. FLAGS replace the tier's own.
function(tierbench_add_module name tier)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;FLAGS")
  if(NOT arg_FLAGS)
    set(arg_FLAGS ${tier_${tier}_flags})
  endif()
  set(flags ${TIERBENCH_MODULE_FLAGS} ${arg_FLAGS})
  set(header tiers/${tier_${tier}_header})
  set(target module_${name})
  tierbench_sources_for(${tier} sources ${arg_SOURCES})

  # Without the tier's flags, so that any CPU can ask a module what it holds.
  if(NOT TARGET entry_${tier})
    add_library(entry_${tier} OBJECT ${kernels_dir}/common/module.cpp)
    target_include_directories(entry_${tier} PRIVATE ${kernels_dir}/include)
    target_compile_definitions(entry_${tier} PRIVATE TB_TIER_NAME="${tier}")
    target_compile_options(entry_${tier} PRIVATE -fPIC -fno-threadsafe-statics
                                                 ${TIERBENCH_MODULE_FLAGS})
  endif()

  add_library(${target} MODULE ${sources} $<TARGET_OBJECTS:entry_${tier}>)
  target_include_directories(${target} PRIVATE ${kernels_dir} ${kernels_dir}/include)
  target_compile_definitions(${target} PRIVATE TB_TIER_NAME="${tier}" TB_TIER_HEADER="${header}")
  target_compile_options(${target} PRIVATE ${flags} -Wno-psabi -fmacro-prefix-map=${kernels_dir}/=)
  # It needs no C++ library, so that it loads into any llama.cpp.
  target_link_options(${target} PRIVATE -Wl,--version-script=${kernels_dir}/common/module.map
                                        -Wl,--no-undefined -Wl,--as-needed)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${TIERBENCH_MODULE_DIR})

  string(JOIN " " all_flags ${CMAKE_CXX_FLAGS} ${flags})
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    BYPRODUCTS ${TIERBENCH_MODULE_DIR}/${name}.manifest
    COMMAND ${CMAKE_COMMAND} -Dkernels_dir=${kernels_dir} -Dtier_header=${header}
            "-Dsources=${sources}" "-Dflags=${all_flags}"
            -Dmanifest=${TIERBENCH_MODULE_DIR}/${name}.manifest
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/manifest.cmake)
endfunction()

# Parsing the intrinsics takes longer than compiling most kernels. A unity build would save that
# too, but would let one kernel change what is inlined in another. A third argument names the module
# whose precompiled header this one shares.
function(tierbench_precompile_headers name tier)
  set(headers <algorithm> <array> <bit> <cmath> <cstring> <utility>)
  if("x86" IN_LIST tier_${tier}_groups)
    list(APPEND headers <immintrin.h>)
  elseif("arm" IN_LIST tier_${tier}_groups)
    list(APPEND headers <arm_neon.h>)
  endif()
  if(ARGN AND NOT ARGN STREQUAL name)
    target_precompile_headers(module_${name} REUSE_FROM module_${ARGN})
  else()
    target_precompile_headers(module_${name} PRIVATE ${headers})
  endif()
  set_target_properties(module_${name} PROPERTIES UNITY_BUILD OFF)
  # GCC 12 warns about its own AVX-512 intrinsics, and no pragma reaches a precompiled header.
  if("evex" IN_LIST tier_${tier}_groups AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(module_${name} PRIVATE -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
endfunction()

# Adds module_<tier>.emulated: the tier's kernels, with the flags of the tier `base`. It is never
# timed, so it is built the quickest way.
function(tierbench_add_emulated_module tier base)
  find_path(SIMDE_INCLUDE_DIR simde/x86/avx512.h REQUIRED)
  list(FILTER ARGN EXCLUDE REGEX "/kernels/roofs/[^/]*$")
  tierbench_add_module(${tier}.emulated ${tier} SOURCES ${ARGN}
                       FLAGS ${tier_${base}_flags} -O1 -DTB_EMULATED)
  # SIMDe passes wide vectors through memory. With this tuning GCC copies them in pieces as wide as
  # the loads that follow, which would otherwise wait for each store.
  if("x86" IN_LIST tier_${base}_groups)
    target_compile_options(module_${tier}.emulated PRIVATE -mtune=skylake-avx512)
  endif()
  # The first of these passes saves more in running than it costs to compile, and the others less.
  set(passes -finline-small-functions -fno-tree-fre -fno-tree-pta -fno-tree-dse
             -fno-inline-functions-called-once)
  target_compile_options(module_${tier}.emulated PRIVATE "$<$<CXX_COMPILER_ID:GNU>:${passes}>")
  target_include_directories(module_${tier}.emulated SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
  set_target_properties(module_${tier}.emulated PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Adds module_<tier>.<folder>-only for each folder of sources, and `shared` for the two that all arms
# use. No build has them by default. The program builds one when it needs only that much of a tier
# that is not built yet.
function(tierbench_add_partial_modules tier)
  tierbench_sources_for(${tier} sources ${ARGN})
  list(TRANSFORM sources REPLACE ".*/([^/]+)/[^/]+$" "\\1" OUTPUT_VARIABLE folders)
  list(TRANSFORM folders REPLACE "^(activations|ops)$" shared)
  list(PREPEND folders roofs)
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    set(name ${tier}.${folder}-only)
    set(own ${sources})
    string(REPLACE shared "(activations|ops)" pattern ${folder})
    list(FILTER own INCLUDE REGEX "/${pattern}/[^/]+$")
    tierbench_add_module(${name} ${tier} SOURCES ${own})
    tierbench_precompile_headers(${name} ${tier} ${tier}.roofs-only)
    # A precompiled header fits only the definitions that it was made with.
    set_target_properties(module_${name} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF
                          DEFINE_SYMBOL "")
  endforeach()
endfunction()

# Sets `result` to those of the tier's features that Linux does not list for this CPU.
function(tierbench_lacking_features tier result)
  file(STRINGS /proc/cpuinfo cpu_flags REGEX "^(flags|Features)" LIMIT_COUNT 1)
  separate_arguments(cpu_flags)
  set(lacking ${tier_${tier}_features})
  list(REMOVE_ITEM lacking ${cpu_flags})
  set(${result} "${lacking}" PARENT_SCOPE)
endfunction()

# Adds the target first_modules, which is what every run on this CPU needs: each tier's roofs, and
# the shared code of the highest that has some. It also keeps every module that exists up to date.
# The program builds any further one when it needs it, and so also makes up for a wrong guess here.
function(tierbench_add_first_modules)
  add_custom_target(first_modules)
  set(shared "")
  foreach(tier IN LISTS TIERBENCH_TIERS)
    tierbench_lacking_features(${tier} lacking)
    if(TARGET module_${tier} AND NOT lacking)
      if(EXISTS ${TIERBENCH_MODULE_DIR}/${tier}.so)
        set(shared "")
        continue()
      endif()
      add_dependencies(first_modules module_${tier}.roofs-only)
      if(TARGET module_${tier}.shared-only)
        set(shared module_${tier}.shared-only)
      endif()
    endif()
  endforeach()
  add_dependencies(first_modules module_mutants ${shared})
  file(GLOB built RELATIVE ${TIERBENCH_MODULE_DIR} ${TIERBENCH_MODULE_DIR}/*.so)
  list(TRANSFORM built REPLACE "\\.so$" "")
  foreach(name IN LISTS built)
    string(REGEX REPLACE "\\..*-only$" "" whole ${name})
    if(TARGET module_${name} AND (name STREQUAL whole OR NOT whole IN_LIST built))
      add_dependencies(first_modules module_${name})
    endif()
  endforeach()
endfunction()

# Sets `result` to <folder>/<word><suffix>, for "best", for each word that a source quotes, and for
# each `.name` in the headers that it includes. A source may say that it is "never dispatched".
function(tierbench_kernel_names result suffix)
  set(names)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    file(READ ${source} text)
    string(REGEX MATCHALL "#include \"[^\"]+" headers "${text}")
    list(TRANSFORM headers REPLACE "#include \"" "")
    foreach(header IN LISTS headers)
      if(EXISTS ${kernels_dir}/${header})
        file(STRINGS ${kernels_dir}/${header} descriptors REGEX "\\.name = ")
        string(APPEND text "${descriptors}")
      endif()
    endforeach()
    string(REGEX REPLACE "\\.(instructions|tile_instructions|layout|roof) =[^,;]*" "" text "${text}")
    if(NOT text MATCHES "never dispatched")
      string(APPEND text "\"best\"")
    endif()
    string(REGEX MATCHALL "\"[a-z0-9_-]+\"" words "${text}")
    list(TRANSFORM words REPLACE "\"(.*)\"" "${folder}/\\1${suffix}")
    list(APPEND names ${words})
  endforeach()
  list(REMOVE_DUPLICATES names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# A scenario may name a kernel that only another architecture builds, or one of a tier that is not
# built yet. The program looks in `kernel-names` to tell those from a typo, and to find the tier.
function(tierbench_write_kernel_names)
  tierbench_kernel_names(names "" ${ARGN})
  foreach(tier IN LISTS TIERBENCH_TIERS)
    tierbench_sources_for(${tier} sources ${ARGN})
    tierbench_kernel_names(names_in_tier @${tier} ${sources})
    list(APPEND names ${names_in_tier})
  endforeach()
  list(JOIN names "\n" names)
  file(WRITE ${TIERBENCH_MODULE_DIR}/kernel-names "${names}\n")
endfunction()

# Tells the program which compiler built the modules, and the flags that all tiers share.
function(tierbench_write_toolchain)
  string(JOIN " " flags ${CMAKE_CXX_FLAGS} ${TIERBENCH_MODULE_FLAGS})
  file(WRITE ${TIERBENCH_MODULE_DIR}/toolchain "compiler ${CMAKE_CXX_COMPILER}\nflags ${flags}\n")
endfunction()
