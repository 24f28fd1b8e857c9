# memviz_static is the program with all its libraries inside, linked from the usual objects. It takes
# Debian and its archive, so only the packages ask for it.
set(static_directory ${PROJECT_BINARY_DIR}/static)

# A new libcjson-dev has a new header, and then the source is fetched again.
add_custom_command(
  OUTPUT ${static_directory}/cjson/cJSON.c
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/fetch-cjson ${static_directory}/cjson
  COMMAND ${CMAKE_COMMAND} -E touch ${static_directory}/cjson/cJSON.c
  DEPENDS ${CJSON_INCLUDEDIR}/cjson/cJSON.h
  VERBATIM)

# It keeps the hardening of Debian's own build.
add_library(static_cjson OBJECT EXCLUDE_FROM_ALL ${static_directory}/cjson/cJSON.c)
target_compile_options(static_cjson PRIVATE -w -O2 -fno-lto -fstack-protector-strong)
target_compile_definitions(static_cjson PRIVATE _FORTIFY_SOURCE=2)

add_executable(static_tables EXCLUDE_FROM_ALL cmake/static_tables.c)
target_include_directories(static_tables PRIVATE src)
add_custom_command(OUTPUT ${static_directory}/tables.c
                   COMMAND static_tables ${static_directory}/tables.c
                   DEPENDS static_tables VERBATIM)

# Only the linker calls these functions, so no header declares them and LTO would drop them.
add_library(static_support OBJECT EXCLUDE_FROM_ALL src/static/iconv.c src/static/locale.c
            $<$<BOOL:${MEMVIZ_NCURSES}>:src/static/terminfo.c> ${static_directory}/tables.c)
target_include_directories(static_support PRIVATE src ${UTF8PROC_INCLUDE_DIRS})
target_compile_options(static_support PRIVATE -Wno-missing-prototypes -fno-lto)

# The targets `commands` and `core` would bring the shared libraries, so this names their files.
add_executable(memviz_static EXCLUDE_FROM_ALL src/cli/main.c)
add_dependencies(memviz_static commands core)
set_target_properties(memviz_static PROPERTIES
  OUTPUT_NAME memviz
  RUNTIME_OUTPUT_DIRECTORY ${static_directory}
  LINK_DEPENDS "$<TARGET_FILE:commands>;$<TARGET_FILE:core>")
target_include_directories(memviz_static PRIVATE src)
target_compile_definitions(memviz_static PRIVATE
                           $<TARGET_PROPERTY:commands,INTERFACE_COMPILE_DEFINITIONS>)
target_link_libraries(memviz_static PRIVATE
  static_support static_cjson $<TARGET_FILE:commands> $<TARGET_FILE:core>
  ${NCURSES_STATIC_LIBRARIES} ${ZSTD_STATIC_LIBRARIES} ${XXHASH_STATIC_LIBRARIES}
  ${UTF8PROC_STATIC_LIBRARIES} ${MSGPACK_STATIC_LIBRARIES} z m Threads::Threads)

# src/static replaces the first group. The second depends on the locale too, and has no replacement,
# so that a call of one fails the link.
set(wrapped iconv iconv_close iconv_open setupterm
            btowc iswprint mblen mbrtowc mbtowc nl_langinfo setlocale wcrtomb wctob wcwidth)
list(APPEND wrapped mbsrtowcs newlocale wcsrtombs wcswidth wctomb)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)

# glibc warns of each call that would load a library, such as getpwuid() or getaddrinfo().
# scripts/licences reads the map.
target_link_options(memviz_static PRIVATE -static-pie ${wrapped} LINKER:--fatal-warnings
                    LINKER:-Map=${static_directory}/memviz.map)
