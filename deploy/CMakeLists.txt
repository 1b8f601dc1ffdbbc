# The packs, the pages, the client and the manual as they are installed, and the .deb. See layout.cmake.
umpire_install_data(content content)
umpire_install_data(templates templates)
# `umpire new` copies it, for a game's Compose file to extend.
install(FILES platform.yaml DESTINATION share/umpire)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/platform.yaml
     ${PROJECT_BINARY_DIR}/share/umpire/platform.yaml SYMBOLIC)
umpire_install_data(web ../services/web PATTERN tsconfig.json EXCLUDE)
umpire_install_data(js ../proto/js PATTERN tsconfig.json EXCLUDE PATTERN node_modules EXCLUDE)
umpire_install_data(csharp ../proto/csharp)
umpire_install_data(js-worker ../proto/js-worker PATTERN tsconfig.json EXCLUDE
                    PATTERN node_modules EXCLUDE)
install(FILES ../README.md DESTINATION share/doc/umpire COMPONENT manual)
install(DIRECTORY ../docs DESTINATION share/doc/umpire COMPONENT manual)
# The files of the source that the manual links to, where its links expect them.
install(DIRECTORY ../deploy/examples ../deploy/prometheus ../deploy/proxy
        DESTINATION share/doc/umpire/deploy COMPONENT manual PATTERN node_modules EXCLUDE)
install(DIRECTORY ../shared/include DESTINATION share/doc/umpire/shared COMPONENT manual)
install(FILES ../tests/bench/README.md DESTINATION share/doc/umpire/tests/bench COMPONENT manual)
foreach(folder deploy shared tests tests/bench)
  install(DIRECTORY DESTINATION share/doc/umpire/${folder} COMPONENT manual)
endforeach()

# Our own folders are open to the user who runs the cluster, whatever the installer's umask. Those
# that we share, such as bin, are not ours to open.
install(DIRECTORY DESTINATION share/umpire)
install(DIRECTORY DESTINATION share/doc/umpire COMPONENT manual)

# The man page is made by running the programs.
if(NOT CMAKE_CROSSCOMPILING)
  get_property(programs GLOBAL PROPERTY UMPIRE_PROGRAMS)
  set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
  add_custom_command(OUTPUT ${pages}/umpire.1.gz
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual/generate
                             ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${pages} ${programs}
                     DEPENDS ${programs} manual/generate manual/list-commands manual/help.awk
                             manual/umpire.1.in
                     VERBATIM)
  add_custom_target(manual ALL DEPENDS ${pages}/umpire.1.gz)
  add_dependencies(product manual)
  install(DIRECTORY ${pages} DESTINATION share/man COMPONENT manual)
endif()

add_subdirectory(service)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} umpire ALL /
                                 ${PROJECT_BINARY_DIR} umpire service /)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/service/)
set(CPACK_PACKAGE_CONTACT "The Umpire project" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "game backend that rules on every move")
set(CPACK_PACKAGE_DESCRIPTION
    "A self-hosted backend for web, casual and turn-based games. The client says
what the player did, and the server decides what it was worth. It is a cluster
of a gateway and workers, with their state in Redis, which `umpire up` runs.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What the linker cannot tell.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "redis-server (>= 5:7.0), ca-certificates, tzdata, init-system-helpers, passwd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS caddy)
include(CPack)
