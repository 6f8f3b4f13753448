# The Python tools. Each program is a launcher that knows where the package and libffnn are: in
# the sources and the build, or relative to itself once installed.
function(add_python_tool tool)
  set(package_parent ${CMAKE_CURRENT_SOURCE_DIR})
  set(library_folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  configure_file(launcher.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ffnn_${tool} @ONLY)
  file(RELATIVE_PATH package_parent ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/ffnn)
  file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  configure_file(launcher.in ffnn_${tool} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/ffnn_${tool} TYPE BIN)
endfunction()

add_python_tool(export)
add_python_tool(report)
install(DIRECTORY ffnn DESTINATION ${CMAKE_INSTALL_DATADIR}/ffnn PATTERN __pycache__ EXCLUDE)
