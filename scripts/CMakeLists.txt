install(PROGRAMS train.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/ffnn)

# For the benchmark, which builds it.
add_executable(read_rows EXCLUDE_FROM_ALL benchmark/c/read_rows.c)
target_link_libraries(read_rows PRIVATE data)
