if(MEMVIZ_ALL_TESTS)
  set(required REQUIRED)
endif()
pkg_check_modules(CRITERION ${required} IMPORTED_TARGET criterion)
find_package(Python3 3.9 ${required} COMPONENTS Interpreter)

# So that the compiler and the linters see these. tests/install builds the first against an installed copy.
add_executable(summary ../examples/summary.c)
target_link_libraries(summary PRIVATE memviz::libmemviz)

add_executable(bench_floor EXCLUDE_FROM_ALL bench/floor.c)

if(CRITERION_FOUND)
  # The sources go straight into the executable: a linker drops the tests of a static library.
  file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *_test.c)
  add_executable(unit_tests support.c ../src/watch/cgroup.c ${unit_sources})
  target_include_directories(unit_tests PRIVATE .)
  target_link_libraries(unit_tests PRIVATE core libmemviz PkgConfig::CRITERION)
  target_compile_definitions(unit_tests PRIVATE TESTDATA="${PROJECT_SOURCE_DIR}/testdata")

  # By itself Criterion passes a test that leaks, and a run of no tests. The timeout is here because
  # Criterion's own leaks memory.
  add_test(NAME unit COMMAND unit_tests)
  set_tests_properties(unit PROPERTIES
    LABELS unit
    TIMEOUT 300
    ENVIRONMENT ASAN_OPTIONS=abort_on_error=1
    FAIL_REGULAR_EXPRESSION "LeakSanitizer;Tested: 0 ")
else()
  message(STATUS "Without Criterion, the unit tests are left out")
endif()

add_executable(fuzz_replay fuzz/targets.c fuzz/replay.c)
target_link_libraries(fuzz_replay PRIVATE commands)

if(MEMVIZ_FUZZ)
  add_executable(fuzzer fuzz/targets.c fuzz/libfuzzer.c)
  target_link_libraries(fuzzer PRIVATE commands)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

set(suites browser install simulate fuzz)

# The program, with an allocator that fails when it is told to.
include(CheckFunctionExists)
check_function_exists(__libc_malloc HAVE_LIBC_MALLOC)
if(HAVE_LIBC_MALLOC)
  add_executable(memviz_starved ../src/cli/main.c faults/failing_allocator.c)
  target_link_libraries(memviz_starved PRIVATE commands)
  set_source_files_properties(faults/failing_allocator.c PROPERTIES
    COMPILE_OPTIONS "-fno-lto;-fno-sanitize=all;-fvisibility=default")
  list(APPEND suites faults)
endif()

if(NOT Python3_FOUND)
  message(STATUS "Without Python 3.9 or later, the tests of the program are left out")
  return()
endif()

set(environment
    MEMVIZ=$<TARGET_FILE:memviz>
    MEMVIZ_BUILD_DIR=${PROJECT_BINARY_DIR}
    MEMVIZ_HAVE_ZSTD=$<BOOL:${MEMVIZ_ZSTD}>
    MEMVIZ_HAVE_NCURSES=$<BOOL:${MEMVIZ_NCURSES}>
    MEMVIZ_SANITIZERS=${MEMVIZ_SANITIZERS}
    PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli
    PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/pycache)

function(add_suite name label folder pattern)
  add_test(NAME ${name}
           COMMAND Python3::Interpreter -m unittest discover -s tests/${folder} -p ${pattern}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    LABELS ${label}
    TIMEOUT 900
    ENVIRONMENT "${environment}"
    FAIL_REGULAR_EXPRESSION "Ran 0 tests")
endfunction()

# The long suites come first, so that the many short ones fill the cores at the end.
add_suite(firefox firefox browser test_*.py)
set_property(TEST firefox APPEND PROPERTY ENVIRONMENT TEST_BROWSER=firefox)
foreach(suite IN LISTS suites)
  add_suite(${suite} ${suite} ${suite} test_*.py)
endforeach()

file(GLOB cli_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cli cli/test_*.py)
foreach(file IN LISTS cli_files)
  string(REGEX REPLACE "^test_(.*)\\.py$" "cli.\\1" name ${file})
  add_suite(${name} cli cli ${file})
endforeach()
