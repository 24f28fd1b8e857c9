cmake_minimum_required(VERSION 3.21)
project(memviz VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Shows what holds the memory in a PyTorch GPU memory snapshot")

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

option(BUILD_TESTING "Build the tests whose tools are installed" ON)
option(MEMVIZ_ALL_TESTS "Fail if Criterion or Python is missing" OFF)
option(MEMVIZ_WERROR "Treat compiler warnings as errors" OFF)
option(MEMVIZ_FUZZ "Build the libFuzzer targets, which need Clang" OFF)
set(MEMVIZ_SANITIZERS "" CACHE STRING "A value for -fsanitize, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# The readers' inner loops call across files.
include(CheckIPOSupported)
check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE)

# They also clear a few hundred bytes for each dict, where GCC's `rep stos` on x86 is slow to start.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mstringop-strategy=libcall HAS_STRINGOP_STRATEGY)
if(HAS_STRINGOP_STRATEGY)
  add_compile_options($<$<CONFIG:Release>:-mstringop-strategy=libcall>)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_XOPEN_SOURCE=700 _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla $<$<BOOL:${MEMVIZ_WERROR}>:-Werror>)

if(MEMVIZ_SANITIZERS)
  # Without -fno-sanitize-recover, undefined behaviour is printed and the test still passes.
  add_compile_options(-fsanitize=${MEMVIZ_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer $<$<BOOL:${MEMVIZ_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=${MEMVIZ_SANITIZERS})
endif()

# What the program and the library share. It is not installed.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
     src/base/*.c src/model/*.c src/read/*.c src/allocator/*.c src/stacks/*.c src/replay/*.c
     src/analysis/*.c src/job/*.c src/redact/*.c src/write/*.c)
add_library(core STATIC ${core_sources})
# For madvise().
set_source_files_properties(src/base/vec.c PROPERTIES COMPILE_DEFINITIONS _DEFAULT_SOURCE)
target_include_directories(core PUBLIC src)
target_link_libraries(core PRIVATE ${MEMVIZ_DEPENDENCIES})
target_compile_definitions(core PRIVATE MEMVIZ_HAVE_ZSTD=$<BOOL:${MEMVIZ_ZSTD}>)
embed_text(core FLAME_CSS src/write/flame/flame.css)
embed_text(core FLAME_DARK_CSS src/write/flame/flame_dark.css)
embed_text(core PAGE_CSS src/write/html/page.css src/write/html/explorer.css)
embed_text(core TIMELINE_CSS src/write/chart/timeline.css)
set(flame_modules dom numbers data labels tree views search picture controls keys graph url)
list(TRANSFORM flame_modules REPLACE ".+" "src/write/flame/script/\\0.js")
set(page_modules packed log moments heap groups pixels words widgets state axis plot marks details
                 moves chart_bar chart_pointer chart holders map explorer ranks difference page)
list(TRANSFORM page_modules REPLACE ".+" "src/write/html/script/\\0.js")
embed_script(core FLAME_JS ${flame_modules} src/write/flame/script/svg.js)
embed_script(core PAGE_JS ${flame_modules} ${page_modules})

# All of the program but main(), so that tests can put their own in front.
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS src/watch/*.c src/commands/*.c src/cli/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
if(MEMVIZ_NCURSES)
  list(FILTER command_sources EXCLUDE REGEX "/src/commands/browse_left_out\\.c$")
else()
  list(FILTER command_sources EXCLUDE REGEX "/src/commands/browse/[^/]+$")
endif()
add_library(commands STATIC ${command_sources})
target_link_libraries(commands PUBLIC core)
target_compile_definitions(commands PUBLIC MEMVIZ_VERSION="${PROJECT_VERSION}")
embed_text(commands HOOK_SITECUSTOMIZE src/commands/record/hook/sitecustomize.py)
embed_text(commands HOOK_INIT src/commands/record/hook/_memviz_hook/__init__.py)
foreach(module counters files guard marks recorder signals startup tensors)
  string(TOUPPER HOOK_${module} symbol)
  embed_text(commands ${symbol} src/commands/record/hook/_memviz_hook/${module}.py)
endforeach()
if(MEMVIZ_NCURSES)
  target_include_directories(commands SYSTEM PRIVATE ${NCURSES_INCLUDE_DIRS})
  target_link_libraries(commands PRIVATE ${NCURSES_LINK_LIBRARIES})
endif()

add_executable(memviz src/cli/main.c)
target_link_libraries(memviz PRIVATE commands)

# Only a shared library can keep the core's symbols to itself.
add_library(libmemviz SHARED src/api/memviz.c)
add_library(memviz::libmemviz ALIAS libmemviz)
set_target_properties(libmemviz PROPERTIES OUTPUT_NAME memviz VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(libmemviz PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(libmemviz PRIVATE core)

include(cmake/Install.cmake)
include(cmake/Static.cmake)
include(cmake/Package.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
