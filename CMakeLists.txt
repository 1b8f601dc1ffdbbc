cmake_minimum_required(VERSION 3.18)
project(umpire VERSION 0.2.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

option(UMPIRE_GAMES "Build the five built-in games, and not the platform alone" ON)
option(UMPIRE_TESTS "Build the tests" ON)
option(UMPIRE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(UMPIRE_FUZZ "Build for libFuzzer, with the sanitizers; needs clang" OFF)

add_compile_definitions(_GNU_SOURCE UMPIRE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wvla
                    -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Werror
                    -fstack-protector-strong)
# A newer library may deprecate a call for which an older one has no replacement.
add_compile_options(-Wno-error=deprecated-declarations)
add_link_options(-Wl,--as-needed,-z,relro,-z,now)
if(UMPIRE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(UMPIRE_SANITIZE OR UMPIRE_FUZZ)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined,float-cast-overflow)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(zeromq REQUIRED IMPORTED_TARGET libczmq libzmq)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
# TLS to Redis. Debian 13's hiredis has it, and Debian 12's does not.
pkg_check_modules(redis_tls QUIET IMPORTED_TARGET hiredis_ssl libssl libcrypto)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)
# msgpack-c changed its package name in version 6.
pkg_search_module(msgpack REQUIRED IMPORTED_TARGET msgpack-c msgpack)
# Debian 13's msgpack-c.pc (6.0.1) names the relative folder "include", which CMake refuses.
list(FILTER msgpack_INCLUDE_DIRS INCLUDE REGEX "^/")
set_property(TARGET PkgConfig::msgpack PROPERTY INTERFACE_INCLUDE_DIRECTORIES
             ${msgpack_INCLUDE_DIRS})

# libcsv and wslay have no files for pkg-config.
find_library(csv_library csv REQUIRED)
find_path(csv_headers csv.h REQUIRED)
add_library(csv UNKNOWN IMPORTED)
set_target_properties(csv PROPERTIES IMPORTED_LOCATION ${csv_library}
                                     INTERFACE_INCLUDE_DIRECTORIES ${csv_headers})
find_library(wslay_library wslay REQUIRED)
find_path(wslay_headers wslay/wslay.h REQUIRED)
add_library(wslay UNKNOWN IMPORTED)
set_target_properties(wslay PROPERTIES IMPORTED_LOCATION ${wslay_library}
                                       INTERFACE_INCLUDE_DIRECTORIES ${wslay_headers})

pkg_check_modules(libllhttp QUIET IMPORTED_TARGET libllhttp)
if(libllhttp_FOUND)
  add_library(llhttp INTERFACE)
  target_link_libraries(llhttp INTERFACE PkgConfig::libllhttp)
elseif(EXISTS /usr/share/llhttp/llhttp.c)
  # Debian 12 has only the sources, of version 8. Unless strict, that accepts a space before a
  # colon, a bare CR and a chunk without its CRLF.
  add_library(llhttp STATIC /usr/share/llhttp/api.c /usr/share/llhttp/http.c
                            /usr/share/llhttp/llhttp.c)
  target_include_directories(llhttp SYSTEM PUBLIC /usr/share/include/llhttp)
  target_compile_definitions(llhttp PUBLIC LLHTTP_STRICT_MODE=1)
  target_compile_options(llhttp PRIVATE -w)
  set_target_properties(llhttp PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
else()
  message(FATAL_ERROR "llhttp was not found. `deploy/install build` installs it.")
endif()

include(deploy/layout.cmake)
add_subdirectory(shared)
add_subdirectory(services)
add_subdirectory(deploy)

if(UMPIRE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
