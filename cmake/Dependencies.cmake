# Finds the libraries, and lists their targets in MEMVIZ_DEPENDENCIES.
find_package(Threads REQUIRED)
find_package(ZLIB)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(CJSON IMPORTED_TARGET libcjson>=1.7.13)
  pkg_check_modules(XXHASH IMPORTED_TARGET libxxhash>=0.8)
  pkg_check_modules(UTF8PROC IMPORTED_TARGET libutf8proc)
  # msgpack-c changed its package name in version 6.
  pkg_search_module(MSGPACK IMPORTED_TARGET msgpack-c msgpack)
endif()

# One message names all that is missing, as pip shows little else that a reader can act on.
macro(require found name debian_package)
  if(NOT ${found})
    list(APPEND missing "${name}")
    string(APPEND debian_packages " ${debian_package}")
  endif()
endmacro()
require(PKG_CONFIG_FOUND pkg-config pkg-config)
require(ZLIB_FOUND zlib zlib1g-dev)
require(CJSON_FOUND "cJSON 1.7.13 or later" libcjson-dev)
require(XXHASH_FOUND "xxHash 0.8 or later" libxxhash-dev)
require(UTF8PROC_FOUND utf8proc libutf8proc-dev)
require(MSGPACK_FOUND msgpack-c libmsgpack-dev)
if(missing)
  list(JOIN missing ", " missing)
  message(FATAL_ERROR
    "To build memviz, first install what was not found: ${missing}.\n"
    "  On Debian or Ubuntu: sudo apt-get install${debian_packages}\n"
    "Or install the wheel, which needs none of these: see docs/install.md.")
endif()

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
