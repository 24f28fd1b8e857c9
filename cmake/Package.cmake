# cpack makes a .deb, which depends on Debian's libraries, and a .tar.gz with the static program.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The memviz developers")
set(CPACK_PACKAGE_FILE_NAME
    memviz-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION
    "memviz reads a snapshot of PyTorch's GPU allocator and shows what holds the
memory, what did at the peak, why it ran out and what leaks.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/Stage.cmake)
set(CPACK_MEMVIZ_BUILD_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_MEMVIZ_BUNDLE_DIRECTORY ${bundle_directory})
set(CPACK_MEMVIZ_DOC_DIRECTORY ${CMAKE_INSTALL_DOCDIR})
set(CPACK_MEMVIZ_PROGRAM ${CMAKE_INSTALL_BINDIR}/memviz)
set(CPACK_MEMVIZ_LIBRARY ${CMAKE_INSTALL_LIBDIR}/libmemviz.so)
set(CPACK_MEMVIZ_STRIP ${CMAKE_STRIP})
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
