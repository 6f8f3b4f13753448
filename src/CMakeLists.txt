find_package(OpenMP REQUIRED COMPONENTS C)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)

# A library that ships no CMake package on every system, as the imported target `name`.
function(find_plain_library name header)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} was not found. ${ARGN}")
  endif()
  add_library(${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

add_library(common INTERFACE)
target_include_directories(common INTERFACE . ../include)
target_compile_definitions(common INTERFACE _GNU_SOURCE FFNN_VERSION="${PROJECT_VERSION}")
target_link_libraries(common INTERFACE OpenMP::OpenMP_C m)

# Each folder is a layer: a static library that links the layers which it may include.
function(add_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/ffnn_[a-z]+\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC common ${ARGN})
endfunction()

function(add_program name)
  add_executable(${name} cli/${name}.c)
  target_link_libraries(${name} PRIVATE cli ${ARGN})
endfunction()

find_plain_library(jansson jansson.h "Debian and Ubuntu have it as libjansson-dev.")

add_layer(base)
add_subdirectory(kernels)
add_layer(store base ${HDF5_C_LIBRARIES} ZLIB::ZLIB)
target_include_directories(store SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})
add_layer(model kernels store jansson)
add_layer(data model)
target_compile_definitions(data PRIVATE FFNN_CSV=$<BOOL:${FFNN_CSV}>)
if(FFNN_CSV)
  find_plain_library(csv csv.h "Debian and Ubuntu have it as libcsv-dev; or use -DFFNN_CSV=OFF.")
  target_link_libraries(data PRIVATE csv)
else()
  get_target_property(sources data SOURCES)
  list(FILTER sources EXCLUDE REGEX "/csv_[a-z]+\\.c$")
  set_target_properties(data PROPERTIES SOURCES "${sources}")
endif()
add_layer(cli data)

add_program(ffnn_prepare)
