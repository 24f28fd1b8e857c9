cmake_minimum_required(VERSION 3.21)
project(memviz VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Flame graphs of PyTorch's GPU memory snapshots")

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

option(BUILD_TESTING "Build the tests, which need Criterion, Python and Chromium" ON)
option(MEMVIZ_WERROR "Treat compiler warnings as errors" OFF)
option(MEMVIZ_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# The readers' inner loops call across files.
include(CheckIPOSupported)
check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_definitions(_XOPEN_SOURCE=700 _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla $<$<BOOL:${MEMVIZ_WERROR}>:-Werror>)

if(MEMVIZ_SANITIZE)
  # Without -fno-sanitize-recover, undefined behaviour is printed and the test still passes.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
     src/base/*.c src/model/*.c src/read/*.c src/analyze/*.c src/write/*.c src/report/*.c
     src/api/*.c)
add_library(libmemviz STATIC ${library_sources})
set_target_properties(libmemviz PROPERTIES OUTPUT_NAME memviz)
target_include_directories(libmemviz PUBLIC include src)
target_link_libraries(libmemviz PRIVATE ${MEMVIZ_DEPENDENCIES})
target_compile_definitions(libmemviz PRIVATE MEMVIZ_HAVE_ZSTD=$<BOOL:${MEMVIZ_ZSTD}>)
embed_text(libmemviz FLAME_CSS src/write/svg/flame.css)
embed_text(libmemviz FLAME_DARK_CSS src/write/svg/flame_dark.css)
embed_text(libmemviz FLAME_JS src/write/svg/flame.js)
embed_text(libmemviz PAGE_CSS src/write/page/page.css)
embed_text(libmemviz PAGE_JS src/write/page/page.js)
embed_text(libmemviz TIMELINE_CSS src/write/timeline/timeline.css)

file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.c src/watch/*.c)
add_executable(memviz ${program_sources})
target_link_libraries(memviz PRIVATE libmemviz)
target_compile_definitions(memviz PRIVATE MEMVIZ_VERSION="${PROJECT_VERSION}")

install(TARGETS memviz)
install(FILES man/memviz.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/memviz.bash RENAME memviz
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/_memviz DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES completions/memviz.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
