# Builds the table of a study's keys into the driver, and writes the JSON Schema that follows from it.
set(keys_file ${PROJECT_SOURCE_DIR}/driver/config/keys.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${keys_file})
file(READ ${keys_file} keys)
file(CONFIGURE OUTPUT generated/keys.inc CONTENT "R\"json(@keys@)json\"\n" @ONLY)
target_include_directories(driver_config PRIVATE ${PROJECT_BINARY_DIR}/generated)

set(schema_file ${PROJECT_BINARY_DIR}/study.schema.json)
add_custom_command(TARGET driver_cli POST_BUILD COMMAND driver_cli schema > ${schema_file})
