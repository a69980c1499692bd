# What find_package(device_atomic) loads. Every path is relative, so the install can be moved.
if(CMAKE_VERSION VERSION_LESS 3.22)
    set(device_atomic_FOUND FALSE)
    set(device_atomic_NOT_FOUND_MESSAGE "device_atomic needs CMake 3.22 or later.")
elseif(NOT TARGET device_atomic::device_atomic)
    include("${CMAKE_CURRENT_LIST_DIR}/device_atomic-targets.cmake")
    include("${CMAKE_CURRENT_LIST_DIR}/probe.cmake")
    device_atomic_configure(device_atomic::device_atomic "${CMAKE_CURRENT_LIST_DIR}/probes")
endif()
