# Runs at installation: copies every library but the host's own C library into lib/assay.
cmake_path(ABSOLUTE_PATH programs BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
cmake_path(ABSOLUTE_PATH prefix BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
set(files $ENV{DESTDIR}${programs}/assay $ENV{DESTDIR}${programs}/assay-executor)
set(folder $ENV{DESTDIR}${prefix}/lib/assay)

file(REMOVE_RECURSE ${folder})
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${files} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^(lib(c|m|dl|rt|pthread|resolv|util)\\.so|ld-)")
file(MAKE_DIRECTORY ${folder})
foreach(library ${libraries})
  # Under the name that is asked for, since a wheel cannot hold links.
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND ${CMAKE_STRIP} --strip-debug -o ${folder}/${name} ${library}
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
foreach(file ${files})
  file(RPATH_SET FILE ${file} NEW_RPATH "$ORIGIN/../lib/assay")
endforeach()
