cmake_minimum_required(VERSION 3.16)
project(summary LANGUAGES C)

find_package(memviz 0.1 REQUIRED)
add_executable(summary summary.c)
target_link_libraries(summary PRIVATE memviz::libmemviz)
