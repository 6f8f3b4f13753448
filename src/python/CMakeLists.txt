# The Python package. The build's copy, in python/ffnn, is links to the sources.
set(FFNN_PYTHON_DIR lib/python3/dist-packages CACHE STRING
    "Where the Python package is installed, within the prefix")
set(package ${PROJECT_BINARY_DIR}/python/ffnn)
set(installed ${FFNN_PYTHON_DIR}/ffnn)

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ffnn ffnn/*)
list(REMOVE_ITEM entries __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ffnn/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
file(WRITE ${package}/version.py "VERSION = \"${PROJECT_VERSION}\"\n")

# It has no tie to any version of Python, which calls it through ctypes. It also has the public API.
file(GLOB sources CONFIGURE_DEPENDS binding/*.c)
add_library(ffnn_python MODULE ${sources} ../library/api.c ../cli/train/advice.c
            ../cli/train/data_text.c)
set_target_properties(ffnn_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(ffnn_python PRIVATE cli run library)
target_link_options(ffnn_python PRIVATE LINKER:--as-needed LINKER:-Bsymbolic)

install(TARGETS ffnn_python DESTINATION ${installed} COMPONENT python)
install(FILES ${package}/version.py DESTINATION ${installed} COMPONENT python)
install(DIRECTORY ffnn/ DESTINATION ${installed} COMPONENT python PATTERN __pycache__ EXCLUDE)

# Each command is a launcher that knows where the package is: in the build, or relative to itself
# once installed. pip makes its own.
function(add_python_tool tool)
  configure_file(launcher.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ffnn_${tool} @ONLY)
  get_filename_component(package ${installed} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH package ${CMAKE_INSTALL_FULL_BINDIR} ${package})
  configure_file(launcher.in ffnn_${tool} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/ffnn_${tool} TYPE BIN)
endfunction()

add_python_tool(export)
add_python_tool(report)
