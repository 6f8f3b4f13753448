add_library(kernels STATIC dispatch.c)
target_link_libraries(kernels PUBLIC base)

# Compiles table.c over one header in simd/. Only these objects get instruction-set flags.
function(add_kernel_table name header)
  add_library(kernels_${name} OBJECT table.c)
  target_link_libraries(kernels_${name} PRIVATE common)
  target_compile_definitions(kernels_${name} PRIVATE KERNEL_TABLE=kernels_${name}
                             SIMD_HEADER="kernels/simd/${header}.h")
  target_compile_options(kernels_${name} PRIVATE ${ARGN})
  if(FFNN_SANITIZE) # with less, a tile's sums lie in checked memory, and steps take ten times as long
    target_compile_options(kernels_${name} PRIVATE -O2 -g1 -fno-sanitize-address-use-after-scope)
  endif()
  target_sources(kernels PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

add_kernel_table(portable portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Haswell does not list PREFETCHW among its features, but runs it as a no-op.
  set(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprfchw)
  add_kernel_table(avx2 avx2 -mavx2 -mfma -mprfchw -mtune=haswell)
  add_kernel_table(avx512 avx512 ${avx512})
  # GCC has these instructions from version 10.
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_FLAGS -mavx512bf16)
  check_c_source_compiles("int main(void) { return __builtin_cpu_supports(\"avx512bf16\"); }"
                          COMPILER_HAS_AVX512_BF16)
  if(COMPILER_HAS_AVX512_BF16)
    add_kernel_table(avx512_bf16 avx512 ${avx512} -mavx512bf16 -DSIMD_NATIVE_BF16=1)
    target_compile_definitions(kernels PRIVATE KERNELS_AVX512_BF16)
  endif()
else()
  add_kernel_table(neon neon)
endif()
