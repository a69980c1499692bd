# The C++ header as a CMake package. It needs no Rust. docs/cxx.md is its manual.
cmake_minimum_required(VERSION 3.22...4.1)

file(STRINGS include/device_atomic.hpp version REGEX "^#define DEVICE_ATOMIC_VERSION_[A-Z]+ [0-9]+")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version . version)
# No compiler is needed to install the package. Each project that uses it probes its own.
project(device_atomic VERSION ${version} LANGUAGES NONE
        DESCRIPTION "Atomics that mean the same on CPU threads and in GPU kernels")

option(DEVICE_ATOMIC_INSTALL "Install device_atomic and its CMake package" ${PROJECT_IS_TOP_LEVEL})

add_library(device_atomic INTERFACE)
add_library(device_atomic::device_atomic ALIAS device_atomic)
target_compile_features(device_atomic INTERFACE cxx_std_14)
target_include_directories(device_atomic INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")

include(cmake/probe.cmake)
device_atomic_configure(device_atomic "${PROJECT_SOURCE_DIR}/probes/cxx")

if(DEVICE_ATOMIC_INSTALL)
    # With no language, GNUInstallDirs would warn that it cannot choose this unused folder.
    set(CMAKE_INSTALL_LIBDIR lib)
    include(GNUInstallDirs)
    include(CMakePackageConfigHelpers)
    set(package "${CMAKE_INSTALL_DATADIR}/cmake/device_atomic")
    set(version_file "${PROJECT_BINARY_DIR}/device_atomic-config-version.cmake")
    write_basic_package_version_file("${version_file}" COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

    install(TARGETS device_atomic EXPORT device_atomic INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
    install(EXPORT device_atomic NAMESPACE device_atomic:: FILE device_atomic-targets.cmake
            DESTINATION "${package}")
    install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
    install(DIRECTORY probes/cxx/ DESTINATION "${package}/probes")
    install(FILES cmake/device_atomic-config.cmake cmake/probe.cmake "${version_file}"
            DESTINATION "${package}")
    install(FILES LICENSE-APACHE LICENSE-MIT DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/device_atomic")
endif()
