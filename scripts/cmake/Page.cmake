# Bundles driver/page into one HTML file, which driver/web/page.cpp takes in.
set(page_folder ${PROJECT_SOURCE_DIR}/driver/page)
find_program(NPM npm)
find_program(NODE node)

if(ASSAY_PAGE AND NPM AND NODE)
  set(page_file ${PROJECT_BINARY_DIR}/page.html)
  # A copy, so that the build writes nothing among the sources.
  set(modules ${PROJECT_BINARY_DIR}/page)
  set(manifests ${page_folder}/package.json ${page_folder}/package-lock.json ${page_folder}/.npmrc)
  file(MAKE_DIRECTORY ${modules})
  add_custom_command(OUTPUT ${modules}/node_modules/.package-lock.json
    COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
    COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
    DEPENDS ${manifests}
    WORKING_DIRECTORY ${modules}
    COMMENT "Installing the page's libraries with npm")
  file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${page_folder}/src/*)
  add_custom_command(OUTPUT ${page_file}
    COMMAND ${NODE} ${page_folder}/bundle.js ${modules}/node_modules ${page_file}
    DEPENDS ${modules}/node_modules/.package-lock.json ${page_folder}/bundle.js ${page_sources}
    COMMENT "Bundling the page")
else()
  if(ASSAY_PAGE)
    message(WARNING "Node.js or npm is missing, so this build has no dashboard page and no report. "
                    "scripts/build installs them, and -DASSAY_PAGE=OFF silences this.")
  endif()
  set(page_file ${PROJECT_BINARY_DIR}/no-page.html)
  file(CONFIGURE OUTPUT ${page_file} CONTENT "")
endif()

set_source_files_properties(driver/web/page.cpp PROPERTIES
  COMPILE_DEFINITIONS ASSAY_PAGE_FILE="${page_file}" OBJECT_DEPENDS ${page_file})
