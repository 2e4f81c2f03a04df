cmake_minimum_required(VERSION 3.25)
project(cuda-repros LANGUAGES NONE)

option(CUDA_REPROS_PACK "Build and test a pack; if OFF, the harness and its unit tests" ON)
set(CUDA_REPROS_RUNNER "$ENV{CUDA_REPROS_RUNNER}" CACHE FILEPATH
    "An installed cuda-repros to use; if empty, one is set up in the build folder")
set(CUDA_REPROS_OPTIONS "" CACHE STRING
    "Options for `cuda-repros build`, as a list, such as --toolkit=12.4;--arch=sm_80")
set(CUDA_REPROS_SDK "" CACHE PATH
    "A prefix with the harness's libraries, such as /usr; if empty, the runner finds one")
# A workflow takes no -D, so these can be given in the environment, each time anew.
foreach(setting CUDA_REPROS_OPTIONS CUDA_REPROS_SDK)
  if(DEFINED ENV{${setting}})
    set(${setting} "$ENV{${setting}}")
  endif()
endforeach()
enable_testing()

if(NOT CUDA_REPROS_PACK AND CUDA_REPROS_SDK STREQUAL /usr)
  add_subdirectory(harness/cpp)  # A distribution's build needs no Python.
  return()
endif()

# This checkout's own runner comes first, as an installed one brings its own catalogue.
set(runner "${CUDA_REPROS_RUNNER}")
if(NOT runner)
  set(runner "${PROJECT_BINARY_DIR}/venv/bin/cuda-repros")
  set_property(DIRECTORY PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
  execute_process(COMMAND "${PROJECT_SOURCE_DIR}/ci/setup" "${PROJECT_BINARY_DIR}/venv"
                  RESULT_VARIABLE setup_failed ERROR_VARIABLE setup_errors)
  if(setup_failed)
    unset(runner)
    find_program(runner cuda-repros NO_CACHE)
    if(NOT runner)
      message(FATAL_ERROR "${setup_errors}The runner cannot be set up. With no network, install it "
                          "beforehand, and put it on PATH or in CUDA_REPROS_RUNNER.")
    endif()
    message(WARNING "The runner cannot be set up: using ${runner}, and the catalogue that it has")
  endif()
endif()

# The harness's targets get the compiler and the libraries that the runner would choose.
find_program(runner_file "${runner}" NO_CACHE REQUIRED)
file(REAL_PATH "${runner_file}" runner_file)
cmake_path(GET runner_file PARENT_PATH runner_folder)
find_program(python python3 HINTS "${runner_folder}" NO_CACHE)
if(CUDA_REPROS_SDK)
  set(with_chosen_sdk "${CMAKE_COMMAND}" -E env "CUDA_REPROS_SDK=${CUDA_REPROS_SDK}")
endif()
execute_process(COMMAND ${with_chosen_sdk} "${python}" -m cuda_repros.toolchain.sdk
                OUTPUT_VARIABLE sdk_and_compiler OUTPUT_STRIP_TRAILING_WHITESPACE)
if(sdk_and_compiler)
  list(POP_FRONT sdk_and_compiler CUDA_REPROS_SDK compiler)
  set(CMAKE_CXX_COMPILER "${compiler}" CACHE FILEPATH "")
endif()

if(NOT CUDA_REPROS_PACK)
  add_subdirectory(harness/cpp)
  return()
endif()

# The runner owns the matrix and the compilers, and builds harness/cpp in its cache, which
# outlives this folder. Here its targets are built only by name.
if(CUDA_REPROS_SDK)
  add_subdirectory(harness/cpp EXCLUDE_FROM_ALL)
endif()
add_custom_target(pack-build ALL
  COMMAND ${with_chosen_sdk} "${runner}" build --output pack ${CUDA_REPROS_OPTIONS}
  USES_TERMINAL VERBATIM)
install(DIRECTORY "${PROJECT_BINARY_DIR}/pack/" DESTINATION libexec/cuda-repros
        USE_SOURCE_PERMISSIONS)

file(WRITE "${PROJECT_BINARY_DIR}/pack-tests.cmake" "subdirs(pack)\n")
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES "${PROJECT_BINARY_DIR}/pack-tests.cmake")
file(WRITE "${PROJECT_BINARY_DIR}/CTestCustom.cmake"
     [[include("${CMAKE_CURRENT_LIST_DIR}/pack/CTestCustom.cmake")]])
