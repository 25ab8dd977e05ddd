find_package(Threads REQUIRED)

# One library per folder, each on top of the one before: imports go one way.
set(below tierbench_formats)
macro(tierbench_add_layer folder)
  string(MAKE_C_IDENTIFIER tierbench_${folder} layer)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${layer} STATIC ${sources})
  target_include_directories(${layer} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${layer} PUBLIC ${below} ${ARGN})
  set(below ${layer})
endmacro()

tierbench_add_layer(support fmt::fmt nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
tierbench_add_layer(records ZLIB::ZLIB)
tierbench_add_layer(machine Threads::Threads PkgConfig::hwloc ${PFM_LIBRARY})
tierbench_add_layer(variants ${CMAKE_DL_LIBS})
tierbench_add_layer(model)
tierbench_add_layer(proof ${ZYDIS_LIBRARY})
tierbench_add_layer(proof/checks)
tierbench_add_layer(proof/vectors)
tierbench_add_layer(ggml)
tierbench_add_layer(arms)
tierbench_add_layer(levels benchmark::benchmark)
tierbench_add_layer(measure)
tierbench_add_layer(judge)
tierbench_add_layer(judge/findings)
tierbench_add_layer(explain)
tierbench_add_layer(render)
tierbench_add_layer(scenario)
tierbench_add_layer(review)
tierbench_add_layer(plan)
tierbench_add_layer(execute)
tierbench_add_layer(slurm)

# Each kind of arm has a folder.
file(GLOB kind_sources CONFIGURE_DEPENDS arms/*/*.cpp)
target_sources(tierbench_arms PRIVATE ${kind_sources})

# GCC vectorizes the output checks' loops only from this level on.
target_compile_options(tierbench_proof_checks PRIVATE -O3)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(tierbench_cli OBJECT ${cli_sources})
target_link_libraries(tierbench_cli PUBLIC ${below} CLI11::CLI11)
add_executable(tierbench)
target_link_libraries(tierbench PRIVATE tierbench_cli)
target_compile_definitions(tierbench_support PUBLIC TB_VERSION="${PROJECT_VERSION}")

# Timed code and the proof need full speed, and reading a large file or run some. A lower level
# compiles sooner.
tierbench_optimize(-O2 LAYERS machine model proof ggml arms levels measure)
tierbench_optimize(-O1 LAYERS support records variants proof_vectors judge explain review)
tierbench_optimize(-Og LAYERS judge_findings render scenario plan execute slurm cli)
