# What `cmake --install` puts under its prefix. Every path in it is relative, so it can be moved.
include(CMakePackageConfigHelpers)

# Where the .tar.gz keeps its own copies of the libraries that libmemviz needs.
set(bundle_directory ${CMAKE_INSTALL_LIBDIR}/memviz)
set_property(TARGET libmemviz APPEND PROPERTY INSTALL_RPATH "$ORIGIN/memviz")

# pip installs only the component `program`. Its users may have the libraries in a prefix of their
# own, where the loader does not look.
if(SKBUILD)
  set(program_directory ${SKBUILD_SCRIPTS_DIR})
  set(data_directory ${SKBUILD_DATA_DIR}/share)
  set(man_directory ${data_directory}/man)
  set_property(TARGET memviz PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
else()
  set(program_directory ${CMAKE_INSTALL_BINDIR})
  set(data_directory ${CMAKE_INSTALL_DATADIR})
  set(man_directory ${CMAKE_INSTALL_MANDIR})
endif()

install(TARGETS memviz DESTINATION ${program_directory} COMPONENT program)
install(FILES man/memviz.1 DESTINATION ${man_directory}/man1 COMPONENT program)
install(FILES completions/memviz.bash RENAME memviz
        DESTINATION ${data_directory}/bash-completion/completions COMPONENT program)
install(FILES completions/_memviz
        DESTINATION ${data_directory}/zsh/site-functions COMPONENT program)
install(FILES completions/memviz.fish
        DESTINATION ${data_directory}/fish/vendor_completions.d COMPONENT program)

install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

install(TARGETS libmemviz EXPORT memviz INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/memviz TYPE INCLUDE)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/memviz)
write_basic_package_version_file(memviz-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT memviz NAMESPACE memviz:: FILE memviz-config.cmake DESTINATION ${package_directory})
install(FILES ${PROJECT_BINARY_DIR}/memviz-config-version.cmake DESTINATION ${package_directory})

file(RELATIVE_PATH pkgconfig_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/memviz.pc.in memviz.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/memviz.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
