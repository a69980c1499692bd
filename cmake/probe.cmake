# Asks each enabled compiler about its atomics, and writes the answers to device_atomic_config.hpp.
# The questions, the files and the format are those of the crate's build script, in build/cxx.rs.
cmake_policy(VERSION 3.22...4.1)

# Compiles `code` in one pass of `language`. Sets `compiles`, and `log` to what the compiler printed.
function(_device_atomic_compile language pass code)
    get_property(probes GLOBAL PROPERTY DEVICE_ATOMIC_PROBES)
    set(folder "${CMAKE_BINARY_DIR}/device_atomic_config/probes")
    file(COPY "${probes}/" DESTINATION "${folder}" NO_SOURCE_PERMISSIONS)
    set(extension_CXX cpp)
    set(extension_CUDA cu)
    set(extension_HIP hip)
    set(source "${folder}/question.${extension_${language}}")
    if(pass STREQUAL "device")
        string(PREPEND code "#define ASK_DEVICE\n")
    endif()
    file(WRITE "${source}" "${code}\n")

    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    # A trial project that has only CUDA would not find these programs itself.
    list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_AR CMAKE_RANLIB)
    # Under the project's -Werror, a warning would otherwise be mistaken for an answer.
    string(APPEND CMAKE_${language}_FLAGS " -w")
    # Every GPU gives the same answers.
    if(CMAKE_${language}_ARCHITECTURES)
        list(GET CMAKE_${language}_ARCHITECTURES 0 CMAKE_${language}_ARCHITECTURES)
    endif()
    try_compile(DEVICE_ATOMIC_COMPILES "${folder}/build" SOURCES "${source}" OUTPUT_VARIABLE log)
    set(compiles ${DEVICE_ATOMIC_COMPILES} PARENT_SCOPE)
    set(log "${log}" PARENT_SCOPE)
    unset(DEVICE_ATOMIC_COMPILES CACHE)
endfunction()

# Sets `condition` to an expression for #if that holds only in this pass of this compiler, or to
# nothing if the compiler did not identify itself. CMake cannot only preprocess a file, so the values
# of the macros in identity.cpp come back in the message of a static_assert.
function(_device_atomic_identify language pass)
    get_property(probes GLOBAL PROPERTY DEVICE_ATOMIC_PROBES)
    file(STRINGS "${probes}/identity.cpp" names REGEX "^SHOW")
    list(TRANSFORM names REPLACE "SHOW\\((.*)\\)" "\\1")
    list(TRANSFORM names REPLACE "(.+)" "\"<\\1=\" VALUE(\\1) \">\"" OUTPUT_VARIABLE texts)
    list(JOIN texts "\n" texts)
    _device_atomic_compile(${language} ${pass} "#include \"pass.hpp\"
        #define TEXT(value) #value
        #define VALUE(name) TEXT(name)
        #ifdef THIS_PASS_IS_ASKED
        static_assert(false, ${texts});
        #endif")

    set(condition "" PARENT_SCOPE)
    set(all "!defined(__CUDA_ARCH__)")
    if(language STREQUAL "CUDA" AND pass STREQUAL "device")
        set(all "defined(__CUDA_ARCH__)")
    endif()
    foreach(name IN LISTS names)
        if(NOT log MATCHES "<${name}=([A-Za-z0-9_]+)>")
            return()
        elseif(CMAKE_MATCH_1 STREQUAL name)
            string(APPEND all " && !defined(${name})")
        else()
            string(APPEND all " && defined(${name}) && ${name} == ${CMAKE_MATCH_1}")
        endif()
    endforeach()
    set(condition "${all}" PARENT_SCOPE)
endfunction()

# Sets `lines` to the config's lines for one pass, and `summary` to a few words for the user.
function(_device_atomic_ask language pass)
    set(questions builtins orders interlocked)
    if(pass STREQUAL "device" AND language STREQUAL "CUDA")
        list(APPEND questions ptx)
    elseif(pass STREQUAL "device")
        set(questions scoped)
    endif()

    # With no lines, the header goes by the compiler's predefined macros, or stops with an error.
    set(summary "could not ask" PARENT_SCOPE)
    set(lines "// ${language}, ${pass} pass: could not ask" PARENT_SCOPE)
    _device_atomic_identify(${language} ${pass})
    if(condition STREQUAL "")
        return()
    endif()

    set(lines "// ${language}, ${pass} pass" "#if ${condition}" "#define DEVICE_ATOMIC_PROBED")
    set(found "")
    foreach(question IN LISTS questions)
        _device_atomic_compile(${language} ${pass} "#include \"${question}.cpp\"")
        string(TOUPPER ${question} name)
        if(compiles)
            list(APPEND found ${question})
            list(APPEND lines "#define DEVICE_ATOMIC_HAS_${name}")
        else()
            list(APPEND lines "#undef DEVICE_ATOMIC_HAS_${name}")
        endif()
    endforeach()

    # The answers can be trusted only if the compiler can both accept and reject code. If they do
    # not show both, compile a control that does.
    if(found STREQUAL "")
        _device_atomic_compile(${language} ${pass} "#include \"control.cpp\"")
        if(NOT compiles)
            return()
        endif()
        set(found "no atomics")
    elseif(found STREQUAL questions)
        _device_atomic_compile(${language} ${pass} "#define MUST_FAIL\n#include \"control.cpp\"")
        if(compiles)
            return()
        endif()
    endif()
    list(JOIN found ", " found)
    set(summary "${found}" PARENT_SCOPE)
    set(lines ${lines} "#endif" PARENT_SCOPE)
endfunction()

# Probes the languages that are enabled here, unless the cache has their answers.
function(_device_atomic_probe)
    get_property(probes GLOBAL PROPERTY DEVICE_ATOMIC_PROBES)
    file(GLOB files "${probes}/*")
    foreach(language CXX CUDA HIP)
        if(NOT CMAKE_${language}_COMPILER_LOADED)
            continue()
        endif()
        set(key "${CMAKE_${language}_COMPILER} ${CMAKE_${language}_COMPILER_VERSION}")
        string(APPEND key " ${CMAKE_${language}_HOST_COMPILER} ${CMAKE_${language}_FLAGS}")
        foreach(file IN LISTS files)
            file(SHA1 "${file}" hash)
            string(APPEND key " ${hash}")
        endforeach()
        string(SHA1 key "${key}")
        get_property(is_done GLOBAL PROPERTY DEVICE_ATOMIC_${language}_DONE)
        set_property(GLOBAL PROPERTY DEVICE_ATOMIC_${language}_DONE TRUE)
        if(is_done OR key STREQUAL "${DEVICE_ATOMIC_${language}_KEY}")
            continue()
        endif()

        set(passes host)
        if(NOT language STREQUAL "CXX")
            list(APPEND passes device)
        endif()
        set(answers "")
        foreach(pass IN LISTS passes)
            _device_atomic_ask(${language} ${pass})
            message(STATUS "device_atomic: ${language}, ${pass} pass: ${summary}")
            list(APPEND answers ${lines})
        endforeach()
        set(DEVICE_ATOMIC_${language}_ANSWERS "${answers}" CACHE INTERNAL "")
        set(DEVICE_ATOMIC_${language}_KEY ${key} CACHE INTERNAL "")
    endforeach()
endfunction()

# Runs when the top folder has been read, and so also sees the languages that it enabled later.
function(_device_atomic_write)
    _device_atomic_probe()
    set(lines "// Written by device_atomic's CMake package. Each block holds only for the compiler that was asked."
        ${DEVICE_ATOMIC_CXX_ANSWERS} ${DEVICE_ATOMIC_CUDA_ANSWERS} ${DEVICE_ATOMIC_HIP_ANSWERS})
    list(JOIN lines "\n" text)
    # This leaves an unchanged file alone, so nothing is rebuilt.
    file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/device_atomic_config/include/device_atomic_config.hpp"
         CONTENT "@text@\n" @ONLY)
endfunction()

# Puts the config on the include path of whatever links to `target`.
function(device_atomic_configure target probes)
    set(include "${CMAKE_BINARY_DIR}/device_atomic_config/include")
    file(MAKE_DIRECTORY "${include}")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES
                 "$<BUILD_INTERFACE:${include}>")
    set_property(GLOBAL PROPERTY DEVICE_ATOMIC_PROBES "${probes}")
    _device_atomic_probe()
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _device_atomic_write)
endfunction()
