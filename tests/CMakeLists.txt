find_plain_library(cmocka cmocka.h "Debian and Ubuntu have it as libcmocka-dev.")

function(add_unit_test source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(test_${name} ${source})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(test_${name} PRIVATE .)
  target_link_libraries(test_${name} PRIVATE cmocka ${ARGN})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

add_library(bench STATIC unit/bench.c)
target_include_directories(bench PRIVATE .)
target_link_libraries(bench PUBLIC kernels cmocka)

# An AVX-512 table that any x86 CPU runs, because its immintrin.h is the one in unit/emulated.
function(add_emulated_table name native_bf16)
  add_library(${name} OBJECT ../src/kernels/table.c)
  target_link_libraries(${name} PRIVATE common)
  target_include_directories(${name} SYSTEM BEFORE PRIVATE unit/emulated ${SIMDE_INCLUDE_DIR})
  target_compile_definitions(${name} PRIVATE KERNEL_TABLE=${name} SIMD_NATIVE_BF16=${native_bf16}
                             SIMD_HEADER="kernels/simd/avx512.h")
  # This code is slow to optimise or instrument. Also, with no registers for its vectors they are
  # passed on the stack, where an optimising GCC 12 puts one that was loaded unaligned out of place.
  target_compile_options(${name} PRIVATE -O0 -fno-sanitize=all -Wno-psabi)
  target_sources(bench PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  find_path(SIMDE_INCLUDE_DIR simde/x86/avx512.h)
  if(NOT SIMDE_INCLUDE_DIR)
    message(FATAL_ERROR "SIMDe was not found. Debian and Ubuntu have it as libsimde-dev.")
  endif()
  add_emulated_table(emulated_avx512 0)
  add_emulated_table(emulated_avx512_bf16 1)
endif()

file(GLOB kernel_tests CONFIGURE_DEPENDS unit/kernels/*.c)
foreach(source ${kernel_tests})
  add_unit_test(${source} bench)
endforeach()
add_unit_test(unit/batch_order.c train)
add_unit_test(unit/division.c train bench)
add_unit_test(unit/formation.c train)
add_unit_test(unit/ensemble.c learn)
add_unit_test(unit/random.c base)
add_unit_test(unit/row_team.c train)
add_unit_test(unit/scratch.c store)
add_unit_test(unit/topology.c cluster)
add_unit_test(unit/train.c learn)
# On a busy machine, threads are sure to be pinned only if they may not roam.
add_test(NAME train_pinned COMMAND test_train *the_cpus_that_they_had)
set_tests_properties(train_pinned PROPERTIES ENVIRONMENT "OMP_WAIT_POLICY=passive;OMP_PLACES=sockets")
