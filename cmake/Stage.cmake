# cpack runs this on a package's files, just before it packs them.
cmake_policy(VERSION 3.21)
set(root ${CPACK_TEMPORARY_DIRECTORY})

# Debian's zsh looks elsewhere than others do.
if(CPACK_GENERATOR STREQUAL DEB)
  file(RENAME ${root}/usr/share/zsh/site-functions ${root}/usr/share/zsh/vendor-completions)
  return()
endif()

# The archive gets the static program in place of the usual one.
set(static_directory ${CPACK_MEMVIZ_BUILD_DIRECTORY}/static)
execute_process(
  COMMAND ${CMAKE_COMMAND} --build ${CPACK_MEMVIZ_BUILD_DIRECTORY} --target memviz_static
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
execute_process(
  COMMAND ${CPACK_MEMVIZ_STRIP} -o ${root}/${CPACK_MEMVIZ_PROGRAM} ${static_directory}/memviz
  COMMAND_ERROR_IS_FATAL ANY)

# libmemviz gets every library but the C library's own.
file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${root}/${CPACK_MEMVIZ_LIBRARY}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread)\\.so")
file(COPY ${libraries} DESTINATION ${root}/${CPACK_MEMVIZ_BUNDLE_DIRECTORY} FOLLOW_SYMLINK_CHAIN)

execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../scripts/licences ${static_directory} ${libraries}
                OUTPUT_FILE ${root}/${CPACK_MEMVIZ_DOC_DIRECTORY}/LICENSE-libraries
                COMMAND_ERROR_IS_FATAL ANY)
