# Each folder with a seeds.txt is the target fuzz_FOLDER. Only UMPIRE_FUZZ links them. Other builds
# compile them, so that they are linted and keep up with the code that they call.
file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(fuzz-common STATIC ${common_sources})
target_link_libraries(fuzz-common PUBLIC test-support)

file(GLOB seed_files CONFIGURE_DEPENDS */seeds.txt)
foreach(seeds ${seed_files})
  get_filename_component(folder ${seeds} DIRECTORY)
  get_filename_component(name ${folder} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  if(UMPIRE_FUZZ)
    add_executable(fuzz_${name} ${sources})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${sources})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE fuzz-common)
endforeach()
