# Finds the libraries, and lists their targets in MEMVIZ_DEPENDENCIES.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson>=1.7.13)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
# msgpack-c changed its package name in version 6.
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)
set(MEMVIZ_DEPENDENCIES Threads::Threads ZLIB::ZLIB PkgConfig::CJSON PkgConfig::XXHASH
                        PkgConfig::UTF8PROC PkgConfig::MSGPACK)

pkg_check_modules(ZSTD IMPORTED_TARGET libzstd>=1.4)
if(ZSTD_FOUND)
  set(zstd_default ON)
else()
  set(zstd_default OFF)
endif()
option(MEMVIZ_ZSTD "Read and write zstd-compressed files" ${zstd_default})

if(MEMVIZ_ZSTD AND NOT ZSTD_FOUND)
  message(FATAL_ERROR "libzstd was not found: install it, or pass -DMEMVIZ_ZSTD=OFF")
elseif(MEMVIZ_ZSTD)
  list(APPEND MEMVIZ_DEPENDENCIES PkgConfig::ZSTD)
endif()

# Only the program links it. Its compiler flags are not used, as they lower _XOPEN_SOURCE.
pkg_check_modules(NCURSES ncursesw>=6)
if(NCURSES_FOUND)
  set(ncurses_default ON)
else()
  set(ncurses_default OFF)
endif()
option(MEMVIZ_NCURSES "Build memviz browse" ${ncurses_default})

if(MEMVIZ_NCURSES AND NOT NCURSES_FOUND)
  message(FATAL_ERROR "ncursesw was not found: install it, or pass -DMEMVIZ_NCURSES=OFF")
elseif(NOT MEMVIZ_NCURSES)
  message(STATUS "Without ncursesw, memviz browse is left out")
endif()
