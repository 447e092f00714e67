cmake_minimum_required(VERSION 3.22)
file(STRINGS executor/clients/python/assay/__init__.py version REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(assay VERSION ${version} LANGUAGES CXX)

option(ASSAY_PAGE "Build the page of the dashboard and the report (needs Node.js)" ON)
option(ASSAY_TESTS "Build the tests" OFF)
option(ASSAY_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
option(ASSAY_BUNDLE "Install the shared libraries along with the programs" OFF)
option(ASSAY_WERROR "Treat warnings as errors" OFF)
set(ASSAY_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")

include(scripts/cmake/Toolchain.cmake)
include(scripts/cmake/Libraries.cmake)
include(scripts/cmake/Rooms.cmake)

# A room can include only its own headers and those of the rooms that it uses.
room(common/base LINKS spdlog::spdlog Boost::headers)
room(common/space USES common/base LINKS nlohmann_json::nlohmann_json)
room(common/model USES common/space)
room(common/command USES common/model)
room(common/os USES common/base LINKS Boost::filesystem Threads::Threads ${CMAKE_DL_LIBS})
room(common/wire USES common/model common/os LINKS zeromq msgpack)
room(common/metrics USES common/model common/os LINKS PkgConfig::re2)
# GCC stops inlining once a unit has grown by 40%, which costs the scanner a sixth of its speed.
target_compile_options(common_metrics PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
room(common/formats USES common/metrics LINKS PkgConfig::protobuf BZip2::BZip2 Boost::headers sqlite)
room(common/remote USES common/formats)
room(common/folders USES common/command common/metrics)
room(optimizers USES common/model LINKS Eigen3::Eigen Boost::headers)

# The driver uses these two of the executor's rooms to read kept output again.
room(executor/reporters USES common/remote common/folders)
room(executor/evaluation USES common/folders common/model common/os)

room(driver/results USES optimizers)
room(driver/core USES driver/results)
room(driver/launchers USES common/command common/folders common/wire LINKS PkgConfig::re2)
room(driver/recovery USES driver/launchers)
room(driver/config USES driver/launchers optimizers LINKS yaml toml PkgConfig::re2)
room(driver/importers USES driver/config)
room(driver/init USES driver/importers common/formats LINKS PkgConfig::re2)
room(driver/store USES driver/core common/os LINKS sqlite msgpack)
room(driver/view USES driver/store common/folders common/formats)
room(driver/exports USES driver/view)
room(driver/terminal USES driver/view)
room(driver/query USES driver/view)
room(driver/policies USES optimizers common/command common/os)
room(driver/study USES common/remote driver/config driver/recovery driver/exports driver/policies
     executor/reporters executor/evaluation LINKS msgpack)
room(driver/followup USES driver/study)
room(driver/runtime USES driver/study driver/terminal)
room(driver/web USES driver/followup LINKS http)
room(driver/cli PROGRAM assay USES driver/runtime driver/web driver/query driver/init
     LINKS CLI11::CLI11)

room(executor/core USES common/model)
room(executor/runners USES executor/reporters executor/evaluation common/command common/folders
     LINKS PkgConfig::re2)
room(executor/staging USES executor/runners common/wire)
room(executor/runtime PROGRAM assay-executor USES executor/core executor/staging
     LINKS CLI11::CLI11)

include(scripts/cmake/Keys.cmake)
include(scripts/cmake/Page.cmake)
include(scripts/cmake/Install.cmake)

if(ASSAY_TESTS OR ASSAY_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
