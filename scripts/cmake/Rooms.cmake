# room(FOLDER [PROGRAM name] [USES folder...] [LINKS library...])
#
# Makes one target of a folder's sources: common/base becomes common_base. Its include path is a
# tree that holds a link to that folder alone, so an include against the layering does not compile.
function(room folder)
  cmake_parse_arguments(ARG "" "PROGRAM" "USES;LINKS" ${ARGN})
  string(REPLACE "/" "_" target ${folder})
  string(REPLACE "/" "_" uses "${ARG_USES}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)

  set(view ${PROJECT_BINARY_DIR}/rooms/${target})
  get_filename_component(parent ${view}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)

  if(ARG_PROGRAM)
    add_executable(${target} ${sources})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${ARG_PROGRAM})
    target_compile_definitions(${target} PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
  else()
    add_library(${target} STATIC ${sources})
  endif()
  target_include_directories(${target} PUBLIC ${view})
  target_link_libraries(${target} PUBLIC ${uses} fmt::fmt PRIVATE ${ARG_LINKS})
endfunction()
