# Finds what the harness is built from: in the SDK if there is one, and else on the system.
list(PREPEND CMAKE_PREFIX_PATH ${CUDA_REPROS_SDK})
find_package(Threads REQUIRED)
find_package(GTest 1.12 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(CLI11 2.1 CONFIG REQUIRED)

# Only cuda.h is used, since libcuda is loaded at run time.
file(GLOB cuda_targets "${CUDA_REPROS_SDK}/targets/*/include")
find_path(cuda_headers cuda.h PATHS ${cuda_targets} NO_DEFAULT_PATH NO_CACHE)
if(NOT cuda_headers)
  find_package(CUDAToolkit REQUIRED)
  find_path(cuda_headers cuda.h HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_CACHE REQUIRED)
endif()

get_target_property(gtest_headers GTest::gtest INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(gtest_library GTest::gtest LOCATION)
