# A program that needs only glibc: its other libraries are copied to lib/ beside it.
# A new one needs its line in the runner's toolchain/licences.py.
add_library(brought-libraries INTERFACE)

function(bring_library file soname)
  set(copy "${PROJECT_BINARY_DIR}/lib/${soname}")
  add_custom_command(OUTPUT "${copy}" DEPENDS "${file}" VERBATIM
                     COMMAND "${CMAKE_COMMAND}" -E make_directory "${PROJECT_BINARY_DIR}/lib"
                     COMMAND "${CMAKE_STRIP}" --strip-unneeded -o "${copy}" "${file}")
  add_custom_target(copy-${soname} DEPENDS "${copy}")
  add_library(brought-${soname} SHARED IMPORTED)
  set_target_properties(brought-${soname} PROPERTIES IMPORTED_LOCATION "${copy}"
                                                     IMPORTED_SONAME ${soname})
  add_dependencies(brought-${soname} copy-${soname})
  target_link_libraries(brought-libraries INTERFACE brought-${soname})
endfunction()

foreach(soname libstdc++.so.6 libgcc_s.so.1)
  unset(library)
  find_file(library ${soname} NO_DEFAULT_PATH NO_CACHE REQUIRED
            PATHS ${CUDA_REPROS_SDK} ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} PATH_SUFFIXES lib)
  bring_library("${library}" ${soname})
endforeach()

get_target_property(gtest_type GTest::gtest TYPE)
if(gtest_type STREQUAL SHARED_LIBRARY)
  cmake_path(GET gtest_library FILENAME soname)
  bring_library("${gtest_library}" ${soname})
endif()

function(add_portable_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE core brought-libraries)
  # An RPATH, unlike a RUNPATH, outranks the LD_LIBRARY_PATH of a cluster's modules.
  target_link_options(${name} PRIVATE -rdynamic LINKER:--disable-new-dtags)
  set_target_properties(${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/lib"
                                           UNITY_BUILD OFF)
endfunction()
