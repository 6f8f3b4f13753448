# libffnn: the part of the programs' own layers that the public API reaches, linked into one object.
# Every name in it but the API's is made local, so that none can clash with a caller's.
set(prelinked ${CMAKE_CURRENT_BINARY_DIR}/ffnn.o)
add_custom_command(
  OUTPUT ${prelinked}
  COMMAND ${CMAKE_LINKER} -r -o ${prelinked} "$<FILTER:$<TARGET_OBJECTS:library>,INCLUDE,/api\\.c>"
          $<TARGET_FILE:library> $<TARGET_FILE:predict> $<TARGET_FILE:model>
          $<TARGET_FILE:kernels> $<TARGET_FILE:store> $<TARGET_FILE:base>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=ffnn_* ${prelinked}
  DEPENDS library predict model kernels store base
  VERBATIM)
add_custom_target(prelink DEPENDS ${prelinked})

# Files rather than targets: a project that links the static library gets the very libraries that it
# was compiled against, and need not enable C to find them.
foreach(library IN LISTS HDF5_C_LIBRARIES)
  if(TARGET ${library}) # as an HDF5 that was built with CMake is found
    get_target_property(library ${library} LOCATION)
  endif()
  list(APPEND hdf5_files ${library})
endforeach()
set(needs ${hdf5_files} ${ZLIB_LIBRARIES} ${jansson_LIBRARY} ${OpenMP_C_LIBRARIES} -lm)
if(iconv_LIBRARY)
  list(APPEND needs ${iconv_LIBRARY})
endif()
list(REMOVE_DUPLICATES needs)

function(add_libffnn name kind)
  add_library(${name} ${kind} ${prelinked})
  add_library(ffnn::${name} ALIAS ${name})
  add_dependencies(${name} prelink)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ffnn LINKER_LANGUAGE C
                        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PRIVATE ${needs})
endfunction()

add_libffnn(ffnn SHARED)
add_libffnn(static STATIC)
target_link_options(ffnn PRIVATE LINKER:--as-needed)

install(TARGETS ffnn static EXPORT ffnn INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ffnn TYPE INCLUDE)

# The CMake package and the pkg-config file find the rest from where they lie.
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ffnn)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN needs " " private_libraries)
configure_file(ffnn.pc.in ffnn.pc @ONLY)
configure_file(ffnn-config.cmake.in ffnn-config.cmake @ONLY)
write_basic_package_version_file(ffnn-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT ffnn NAMESPACE ffnn:: FILE ffnn-targets.cmake DESTINATION ${package})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ffnn-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/ffnn-config-version.cmake DESTINATION ${package})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ffnn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
