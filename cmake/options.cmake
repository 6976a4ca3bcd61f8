# How every target is compiled and linked.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

# Aggregates with defaults are meant to be initialized in part, and GCC's guesses about
# uninitialized values misfire inside std::optional and LLVM's containers.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
                    $<$<BOOL:${KWELD_WERROR}>:-Werror> -ffunction-sections -fdata-sections -pipe)
add_link_options(LINKER:--gc-sections LINKER:--as-needed LINKER:--build-id=sha1)
# conda-forge's libraries are built against a newer libstdc++ than the compiler links with.
add_link_options(LINKER:--allow-shlib-undefined)

if(KWELD_SANITIZE)
  add_compile_options(-fsanitize=${KWELD_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${KWELD_SANITIZE})
endif()

if(KWELD_STATIC_LLVM)
  add_link_options(-s)
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold KWELD_HAVE_MOLD)
if(KWELD_HAVE_MOLD)
  add_link_options(-fuse-ld=mold)
endif()

find_program(KWELD_CCACHE ccache)
if(KWELD_CCACHE AND KWELD_CCACHE_DIR)
  # Relative paths let checkouts in different folders share their objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER "${KWELD_CCACHE}" "cache_dir=${KWELD_CCACHE_DIR}"
      "base_dir=${PROJECT_SOURCE_DIR}" hash_dir=false depend_mode=true sloppiness=locale)
  set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
