cmake_minimum_required(VERSION 3.16)
project(anneal LANGUAGES CXX)

# It is found beside the `assay` that is on PATH.
find_package(assay CONFIG REQUIRED)
add_executable(anneal anneal.cpp)
target_link_libraries(anneal PRIVATE assay::client)
