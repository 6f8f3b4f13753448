add_executable(fuzz_readers readers.c)
target_link_libraries(fuzz_readers PRIVATE data)
target_compile_options(fuzz_readers PRIVATE -UNDEBUG)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
