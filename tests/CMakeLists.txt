pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
find_package(Python3 3.9 COMPONENTS Interpreter)
if(NOT CRITERION_FOUND OR NOT Python3_FOUND)
  message(FATAL_ERROR "The tests need Criterion and Python 3.9 or later. Install them with "
                      "scripts/install-packages test, or pass -DBUILD_TESTING=OFF.")
endif()

# The sources go straight into the executable: a linker drops the tests of a static library.
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *.c)
add_executable(unit_tests ${unit_sources})
target_include_directories(unit_tests PRIVATE .)
target_link_libraries(unit_tests PRIVATE libmemviz PkgConfig::CRITERION)
target_compile_definitions(unit_tests PRIVATE TESTDATA="${PROJECT_SOURCE_DIR}/testdata")

# By itself Criterion passes a test that leaks, and a run of no tests. The timeout is here because
# Criterion's own leaks memory.
add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES
  LABELS unit
  TIMEOUT 300
  ENVIRONMENT ASAN_OPTIONS=abort_on_error=1
  FAIL_REGULAR_EXPRESSION "LeakSanitizer;Tested: 0 ")

set(environment
    MEMVIZ=$<TARGET_FILE:memviz>
    MEMVIZ_BUILD_DIR=${PROJECT_BINARY_DIR}
    MEMVIZ_HAVE_ZSTD=$<BOOL:${MEMVIZ_ZSTD}>
    PYTHONDONTWRITEBYTECODE=1)

foreach(suite cli browser install simulate)
  add_test(NAME ${suite} COMMAND Python3::Interpreter -m unittest discover -s tests/${suite}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${suite} PROPERTIES
    LABELS ${suite}
    TIMEOUT 900
    ENVIRONMENT "${environment}"
    FAIL_REGULAR_EXPRESSION "Ran 0 tests")
endforeach()
