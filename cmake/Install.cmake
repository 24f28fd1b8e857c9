# What `cmake --install` puts under its prefix. Every path in it is relative, so it can be moved.
include(CMakePackageConfigHelpers)

# Where the .tar.gz keeps its own copies of the libraries.
set(bundle_directory ${CMAKE_INSTALL_LIBDIR}/memviz)
file(RELATIVE_PATH bin_to_bundle ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/memviz)
set_property(TARGET memviz APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_bundle}")
set_property(TARGET libmemviz APPEND PROPERTY INSTALL_RPATH "$ORIGIN/memviz")

install(TARGETS memviz)
install(FILES man/memviz.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/memviz.bash RENAME memviz
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/_memviz DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES completions/memviz.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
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
