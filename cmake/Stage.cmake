# cpack runs this on a package's files, just before it packs them.
cmake_policy(VERSION 3.21)
set(root ${CPACK_TEMPORARY_DIRECTORY})

# Debian's zsh looks elsewhere than others do.
if(CPACK_GENERATOR STREQUAL DEB)
  file(RENAME ${root}/usr/share/zsh/site-functions ${root}/usr/share/zsh/vendor-completions)
  return()
endif()

# The archive gets every library but the C library's own, and their licences.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${root}/${CPACK_MEMVIZ_PROGRAM}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread)\\.so")
foreach(library IN LISTS libraries)
  file(COPY ${library} DESTINATION ${root}/${CPACK_MEMVIZ_BUNDLE_DIRECTORY} FOLLOW_SYMLINK_CHAIN)

  get_filename_component(name ${library} NAME)
  execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(NOT EXISTS /usr/share/doc/${package}/copyright)
    message(WARNING "Add the licence of ${name} before you pass the archive on.")
    continue()
  endif()
  configure_file(/usr/share/doc/${package}/copyright
                 ${root}/${CPACK_MEMVIZ_DOC_DIRECTORY}/licences/${package} COPYONLY)
endforeach()
