# Turns each script or template into an initialiser that a C file can #include as "FILE.inc".
# Redis has no modules, so a script may include range_of: the bounds of one record's entries in an
# outbox or an index of timers. It is one line, which keeps the lines in Redis's errors true.
function(umpire_embed_scripts target)
  set(included ${PROJECT_SOURCE_DIR}/shared/store/range_of.lua)
  file(READ ${included} range_of)
  foreach(script ${ARGN})
    get_filename_component(name ${script} NAME)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script} ${included})
    file(READ ${script} text)
    string(REPLACE "--include range_of.lua\n" "${range_of}" text "${text}")
    string(HEX "${text}" hex)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/scripts/${name}.inc CONTENT "${bytes}0\n")
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/scripts)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/shared/(games|content)/")

add_library(libumpire STATIC ${sources})
set_target_properties(libumpire PROPERTIES OUTPUT_NAME umpire POSITION_INDEPENDENT_CODE ON)
# The same objects make the shared library. This keeps calls between them direct, and inlined.
target_compile_options(libumpire PRIVATE -fno-semantic-interposition)
target_include_directories(libumpire PUBLIC include . ${PROJECT_SOURCE_DIR})
target_link_libraries(libumpire PUBLIC PkgConfig::zeromq PkgConfig::hiredis PkgConfig::jansson
                      PkgConfig::sodium PkgConfig::msgpack csv llhttp Threads::Threads m)
if(redis_tls_FOUND)
  target_link_libraries(libumpire PUBLIC PkgConfig::redis_tls)
  target_compile_definitions(libumpire PUBLIC WITH_REDIS_TLS)
endif()
file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/*.lua auth/*.lua store/*.lua)
umpire_embed_scripts(libumpire ${scripts})
add_subdirectory(package)

if(UMPIRE_GAMES)
  add_subdirectory(games)
else()
  # All that the platform takes from that folder: the table, and two files of data.
  file(CONFIGURE OUTPUT none/games/format1_documents.inc CONTENT "")
  file(CONFIGURE OUTPUT none/games/data.h CONTENT [[
#define GAMES_OLD_BEST_BOARD ""
#define GAMES_REPLAY_RULES {"", "", 0}
]])
  target_include_directories(libumpire BEFORE PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/none)
  file(CONFIGURE OUTPUT none/games.c
       CONTENT "#include <umpire/game.h>
const um_game *const um_games[] = {0};
")
  add_library(games STATIC ${CMAKE_CURRENT_BINARY_DIR}/none/games.c)
  target_link_libraries(games PUBLIC libumpire)
endif()

# The compiler of packs, which reaches the games through their table.
file(GLOB sources CONFIGURE_DEPENDS content/*.c)
add_library(content STATIC ${sources})
target_link_libraries(content PUBLIC libumpire games)

if(UMPIRE_FUZZ)
  set_source_files_properties(base/memory.c PROPERTIES COMPILE_DEFINITIONS ARENA_SEPARATE_BLOCKS)
endif()
