# The examples, built against an installed ffnn: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.16)
project(ffnn_examples C Fortran)
find_package(ffnn 0.1 REQUIRED)

add_executable(predict_c predict.c)
target_link_libraries(predict_c ffnn::ffnn)

add_executable(predict_fortran predict.f90 ${ffnn_FORTRAN_SOURCE})
target_link_libraries(predict_fortran ffnn::static)
