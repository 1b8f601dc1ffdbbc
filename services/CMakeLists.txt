# Builds the current folder as a program. All but main.c is also a library, for the unit tests.
function(umpire_program program)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
  add_library(${program}-parts STATIC ${sources})
  target_link_libraries(${program}-parts PUBLIC ${ARGN})
  file(GLOB scripts CONFIGURE_DEPENDS *.lua)
  umpire_embed_scripts(${program}-parts ${scripts})
  set_property(GLOBAL APPEND PROPERTY UMPIRE_PARTS ${program}-parts)

  add_executable(${program} main.c)
  target_link_libraries(${program} PRIVATE ${program}-parts)
  umpire_install_program(${program})
endfunction()

# Links libumpire but shows only its public headers, as a worker outside this tree sees it.
add_library(public-headers-only INTERFACE)
target_include_directories(public-headers-only INTERFACE ${PROJECT_SOURCE_DIR}/shared/include)
target_link_libraries(public-headers-only INTERFACE $<LINK_ONLY:libumpire>)

file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(program ${programs})
  get_filename_component(folder ${program} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
