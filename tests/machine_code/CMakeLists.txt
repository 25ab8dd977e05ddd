# The runner needs no third-party library, so it builds for the other architecture too.
file(GLOB parity_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/harness/proof/parity*.cpp)
add_executable(module_runner runner.cpp case_file.cpp vnni_trap.cpp ${parity_sources})
target_include_directories(module_runner PRIVATE .. ${PROJECT_SOURCE_DIR}/harness)
target_link_libraries(module_runner PRIVATE tierbench_formats ${CMAKE_DL_LIBS})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  enable_language(ASM)
  set(layout ${CMAKE_CURRENT_SOURCE_DIR}/bochs/rom.ld)
  add_executable(bochs_rom bochs/boot.S bochs/system.cpp)
  # A system call must leave the caller's vector registers alone, and there is no libc to call.
  target_compile_options(bochs_rom PRIVATE -O2 -mno-sse -mno-mmx -fno-pie -fno-builtin
                         -fno-exceptions -fno-stack-protector -fno-sanitize=all)
  target_link_options(bochs_rom PRIVATE -nostdlib -static -no-pie -fno-sanitize=all
                                        -Wl,--build-id=none -T ${layout})
  set_target_properties(bochs_rom PROPERTIES LINK_DEPENDS ${layout} UNITY_BUILD OFF)
endif()
