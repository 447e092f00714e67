# find_package(assay CONFIG) gives the target assay::client.
if(NOT TARGET assay::client)
  include(CMakeFindDependencyMacro)
  find_dependency(Threads)
  get_filename_component(assay_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
  add_library(assay::client INTERFACE IMPORTED)
  set_target_properties(assay::client PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${assay_INCLUDE_DIR}"
    INTERFACE_COMPILE_FEATURES cxx_std_17
    INTERFACE_LINK_LIBRARIES Threads::Threads)
endif()
