# The manuals, and a man page from each program's --help.
install(DIRECTORY ../docs TYPE DOC FILES_MATCHING REGEX "\\.(md|png)$|/docs/examples/")
install(FILES ../README.md TYPE DOC OPTIONAL)

function(add_man_page program summary)
  set(path ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program})
  add_custom_command(
    OUTPUT ${program}.1
    COMMAND ${HELP2MAN} --no-info --name ${summary} --source "ffnn ${PROJECT_VERSION}"
            --include ${CMAKE_CURRENT_SOURCE_DIR}/examples.h2m --output ${program}.1 ${path}
    DEPENDS ${path} examples.h2m ${ARGN}
    VERBATIM)
  add_custom_target(${program}_man ALL DEPENDS ${program}.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${program}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endfunction()

find_program(HELP2MAN help2man)
if(NOT HELP2MAN OR CMAKE_CROSSCOMPILING)
  message(STATUS "No man pages: they need help2man, and programs that run on this machine")
  return()
endif()
if(FFNN_MPI)
  add_man_page(ffnn_train "train a neural network, alone or under MPI" ffnn_train)
endif()
add_man_page(ffnn_prepare "turn CSV or IDX files into an HDF5 dataset" ffnn_prepare)
add_man_page(ffnn_predict "predict from raw rows with a trained model" ffnn_predict)
add_man_page(ffnn_eval "score a trained model on labelled rows" ffnn_eval)
add_man_page(ffnn_info "describe a trained model" ffnn_info)

execute_process(COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ffnn_export --version
                RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
if(failed)
  message(STATUS "No man pages for ffnn_export and ffnn_report: they need Python 3.9 or later")
  return()
endif()
set(tools ${PROJECT_SOURCE_DIR}/src/python/ffnn)
add_man_page(ffnn_export "write a trained model as ONNX" ${tools}/export/__init__.py)
add_man_page(ffnn_report "plot training runs on one HTML page" ${tools}/report/__init__.py)
