# The Debian package: `cpack` in the build folder writes it. dpkg-shlibdeps finds the libraries.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ffnn developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Trains multilayer perceptrons on CSV and HDF5 tables with MPI and OpenMP,
and calls them from Python, C, Fortran or ONNX.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, python3 (>= 3.9)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-matplotlib, python3-numpy, python3-onnx, python3-sklearn")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gfortran, libhdf5-dev, libjansson-dev, pkg-config, zlib1g-dev")
include(CPack)
