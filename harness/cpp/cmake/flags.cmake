# The flags that the harness shares with the assertions that it loads.
set(common_flags -std=c++20 -fPIC)
# Wanted values must be alike everywhere: by default Arm fuses products, and its char is unsigned.
list(APPEND common_flags -ffp-contract=off -fsigned-char)
if(CUDA_REPROS_SDK)
  list(APPEND common_flags "-ffile-prefix-map=${CUDA_REPROS_SDK}/=")
endif()

# The runner compiles each test.cpp itself, as a cached step. These files, a word a line, say how.
function(tell_runner name)
  list(JOIN ARGN "\n" lines)
  file(WRITE "${PROJECT_BINARY_DIR}/for-runner/${name}" "${lines}\n")
endfunction()

set(header_flags ${gtest_headers} ${cuda_headers})
list(REMOVE_DUPLICATES header_flags)
list(REMOVE_ITEM header_flags ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM header_flags PREPEND -isystem)
separate_arguments(user_flags UNIX_COMMAND "${CUDA_REPROS_CXXFLAGS}")

tell_runner(flags ${common_flags} ${header_flags} ${user_flags})
tell_runner(assertion-compile-flags -fvisibility=hidden -pipe)
tell_runner(assertion-link-flags -shared -s)
# An upgrade of one of these packages makes all that was built stale.
tell_runner(packages "${gtest_library}" "${nlohmann_json_CONFIG}" "${CLI11_CONFIG}"
            "${cuda_headers}/cuda.h")
