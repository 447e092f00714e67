# What is installed. A prefix, a wheel, the tarball and the build folder all have the same layout,
# in which the programs and the Python module find each other by relative paths.
include(CMakePackageConfigHelpers)
if(POLICY CMP0177)
  cmake_policy(SET CMP0177 NEW)
endif()

if(SKBUILD)
  set(programs ${SKBUILD_SCRIPTS_DIR})
  set(prefix ${SKBUILD_DATA_DIR})
else()
  set(programs bin)
  set(prefix .)
endif()

# provide(SOURCE PATH): installs a file or a folder at PATH, and links to it from the build folder.
function(provide source path)
  get_filename_component(folder ${path} DIRECTORY)
  get_filename_component(name ${path} NAME)
  get_filename_component(source ${source} ABSOLUTE)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${source} ${PROJECT_BINARY_DIR}/${path} SYMBOLIC)
  if(IS_DIRECTORY ${source})
    install(DIRECTORY ${source}/ DESTINATION ${prefix}/${path} PATTERN __pycache__ EXCLUDE)
  else()
    install(FILES ${source} DESTINATION ${prefix}/${folder} RENAME ${name})
  endif()
endfunction()

write_basic_package_version_file(version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
provide(${PROJECT_BINARY_DIR}/version.cmake share/cmake/assay/assay-config-version.cmake)
provide(executor/clients/cpp/assay-config.cmake share/cmake/assay/assay-config.cmake)
provide(executor/clients/cpp/assay include/assay)
provide(executor/clients/python/assay share/assay/python/assay)
provide(scripts/templates share/assay/templates)
provide(scripts/presets share/assay/presets)
provide(common/remote/HdfsReader.java share/assay/java/HdfsReader.java)
provide(${schema_file} share/assay/study.schema.json)
provide(scripts/completions/assay.bash share/bash-completion/completions/assay)
provide(scripts/completions/assay.zsh share/zsh/site-functions/_assay)
provide(scripts/completions/assay.fish share/fish/vendor_completions.d/assay.fish)
provide(LICENSE share/assay/LICENSE)

# In a package or a job's bundle the libraries lie in lib/assay. The old kind of tag covers the libraries'
# own needs too.
foreach(program driver_cli executor_runtime)
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(${program} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                              INSTALL_RPATH $ORIGIN/../lib/assay)
endforeach()
install(TARGETS driver_cli executor_runtime DESTINATION ${programs})

if(ASSAY_BUNDLE)
  install(CODE "
    set(programs \"${programs}\")
    set(prefix \"${prefix}\")
    set(CMAKE_OBJDUMP \"${CMAKE_OBJDUMP}\")
    set(CMAKE_STRIP \"${CMAKE_STRIP}\")")
  install(SCRIPT scripts/cmake/Bundle.cmake)
endif()
