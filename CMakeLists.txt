cmake_minimum_required(VERSION 3.22)
file(STRINGS executor/clients/python/assay/__init__.py version REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(assay VERSION ${version} LANGUAGES CXX)

option(ASSAY_TESTS "Build the tests" OFF)
option(ASSAY_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
option(ASSAY_BUNDLE "Install the shared libraries along with the programs" OFF)
option(ASSAY_WERROR "Treat warnings as errors" OFF)
set(ASSAY_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")

include(scripts/cmake/Toolchain.cmake)
include(scripts/cmake/Libraries.cmake)
include(scripts/cmake/Rooms.cmake)

# A room can include only its own headers and those of the rooms that it uses.
room(common/base LINKS spdlog::spdlog Boost::headers encodings)
room(common/space USES common/base LINKS nlohmann_json::nlohmann_json)
room(common/model USES common/space)
room(common/command USES common/model)
room(common/os USES common/base LINKS Boost::filesystem Threads::Threads)
room(common/wire USES common/model common/os LINKS zeromq msgpack)
room(common/metrics USES common/model common/os LINKS PkgConfig::re2)
room(common/formats USES common/metrics LINKS PkgConfig::protobuf BZip2::BZip2 Boost::headers)
room(common/folders USES common/command common/metrics)
room(optimizers USES common/model LINKS Eigen3::Eigen Boost::headers)

room(driver/core USES optimizers)
room(driver/config USES common/command common/folders common/metrics optimizers LINKS yaml)
room(driver/importers USES driver/config)
room(driver/store USES driver/core common/os LINKS sqlite)
room(driver/launchers USES common/command common/folders)
room(driver/recovery USES driver/launchers common/wire)
room(driver/report USES driver/store common/command common/formats)
room(driver/query USES driver/report)
room(driver/runtime USES driver/config driver/launchers driver/recovery driver/report)
room(driver/cli PROGRAM assay USES driver/runtime driver/query driver/importers
     LINKS CLI11::CLI11)

room(executor/core USES common/model)
room(executor/reporters USES common/formats)
room(executor/evaluation USES common/model common/os)
room(executor/runners USES executor/reporters executor/evaluation common/command common/folders)
room(executor/travel USES executor/runners common/wire)
room(executor/runtime PROGRAM assay-executor USES executor/core executor/travel
     LINKS CLI11::CLI11)

include(scripts/cmake/Install.cmake)

if(ASSAY_TESTS OR ASSAY_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
