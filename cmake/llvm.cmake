# The compiler's dependencies: LLVM, Clang, the SPIR-V translator, SPIRV-Tools and SPIRV-Headers.

find_package(LLVM 19.1 REQUIRED CONFIG)
find_package(Clang REQUIRED CONFIG HINTS "${LLVM_DIR}/../clang")

# An opt plugin takes the headers alone: opt brings the library.
kweld_dependency(llvm_headers INCLUDES ${LLVM_INCLUDE_DIRS} DEFINES NDEBUG)

if(KWELD_STATIC_LLVM)
  # LLVM's and Clang's own CMake files tie the archives to shared libraries, so name the files.
  file(GLOB llvm_archives "${LLVM_LIBRARY_DIR}/libLLVM*.a")
  file(GLOB clang_archives "${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a")
  find_library(KWELD_ZLIB_ARCHIVE libz.a REQUIRED)
  find_library(KWELD_ZSTD_ARCHIVE libzstd.a REQUIRED)
  string(JOIN "," archives ${clang_archives} ${llvm_archives} ${KWELD_ZLIB_ARCHIVE}
         ${KWELD_ZSTD_ARCHIVE})
  kweld_dependency(llvm LIBS deps::llvm_headers "$<LINK_GROUP:RESCAN,${archives}>" deps::system rt)
  kweld_dependency(clang LIBS deps::llvm)
  # The translator exists only as a shared library, which would load a second LLVM.
  kweld_dependency(spirv_translator DEFINES KWELD_HAVE_SPIRV_TRANSLATOR=0)
else()
  kweld_dependency(llvm LIBS deps::llvm_headers LLVM)
  # Relocating the whole of Clang's shared library would take a fifth of a cold fusion's time.
  set(clang_parts CodeGen Frontend Driver Parse Sema Serialization Analysis APINotes Edit
                  ASTMatchers AST Lex Support Basic)
  list(TRANSFORM clang_parts REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")
  if(NOT EXISTS "${LLVM_LIBRARY_DIR}/libclangBasic.a")
    set(clang_parts clang-cpp)
  endif()
  kweld_dependency(clang LIBS ${clang_parts} deps::llvm)
  find_library(KWELD_SPIRV_TRANSLATOR NAMES libLLVMSPIRVLib.so.19.1 LLVMSPIRVLib REQUIRED)
  kweld_dependency(spirv_translator LIBS "${KWELD_SPIRV_TRANSLATOR}" deps::llvm
                   DEFINES KWELD_HAVE_SPIRV_TRANSLATOR=1)
endif()

find_path(KWELD_SPIRV_TOOLS_INCLUDE spirv-tools/libspirv.h REQUIRED)
find_path(KWELD_SPIRV_HEADERS spirv/unified1/spirv.hpp11 REQUIRED)
find_library(KWELD_SPIRV_TOOLS NAMES SPIRV-Tools SPIRV-Tools-shared REQUIRED)
kweld_dependency(spirv_tools LIBS "${KWELD_SPIRV_TOOLS}"
                 INCLUDES "${KWELD_SPIRV_TOOLS_INCLUDE}" "${KWELD_SPIRV_HEADERS}")

find_program(KWELD_LLVM_SPIRV NAMES llvm-spirv-19 llvm-spirv)
find_file(KWELD_LIBDEVICE libdevice.10.bc PATHS ${CMAKE_PREFIX_PATH} /usr/local/cuda
          PATH_SUFFIXES nvvm/libdevice)
