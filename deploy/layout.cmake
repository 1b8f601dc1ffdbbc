# How any folder adds to what is installed, and so to the .deb and the Docker image. The programs
# look for each other and for ../share/umpire from where they are, so the prefix is free and the
# folders within it are not.

# A rule that names no component belongs to this one, which is what the image holds.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)

# All that must be built before installing, and none of the tests.
add_custom_target(product)

# Installs a program in bin/, and describes it in the man page.
function(umpire_install_program program)
  install(TARGETS ${program} DESTINATION bin)
  add_dependencies(product ${program})
  set_property(GLOBAL APPEND PROPERTY UMPIRE_PROGRAMS ${program})
endfunction()

# Installs a folder as share/umpire/NAME, and links it at the same place in the build tree. Further
# arguments go to install(DIRECTORY), such as `PATTERN *.md EXCLUDE`.
function(umpire_install_data name folder)
  get_filename_component(folder "${folder}" ABSOLUTE)
  install(DIRECTORY "${folder}/" DESTINATION share/umpire/${name} ${ARGN})
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/umpire")
  file(CREATE_LINK "${folder}" "${PROJECT_BINARY_DIR}/share/umpire/${name}" SYMBOLIC)
endfunction()
