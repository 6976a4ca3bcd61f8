# Installs the licences of what the package holds of other projects. NOTICE lists them.

set(licenses share/doc/kweld/licenses)
cmake_path(GET LLVM_LIBRARY_DIR PARENT_PATH conda_prefix)

# conda_licenses(VARIABLE PACKAGE): the folder with a package's licences, or nothing. conda leaves
# them in its package cache.
function(conda_licenses variable package)
  set(${variable} "" PARENT_SCOPE)
  file(GLOB records "${conda_prefix}/conda-meta/${package}-[0-9]*.json")
  foreach(record IN LISTS records)
    file(READ "${record}" text)
    string(JSON name GET "${text}" name)
    string(JSON folder ERROR_VARIABLE ignored GET "${text}" extracted_package_dir)
    if(name STREQUAL package AND EXISTS "${folder}/info/licenses")
      set(${variable} "${folder}/info/licenses" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

set(packages clangdev clblast cli11 cpp-expected libllvm19 libsodium nlohmann_json onednn
             opencl-headers spirv-headers)
if(KWELD_BUNDLE OR KWELD_STATIC_LLVM)
  list(APPEND packages libhiredis libiconv libllvmspirv19 libxml2-16 libzlib llvm-spirv-19 ocl-icd
                       openssl spirv-tools zstd)
endif()
foreach(package IN LISTS packages)
  conda_licenses(folder ${package})
  if(folder)
    install(DIRECTORY "${folder}/" DESTINATION ${licenses}/${package} OPTIONAL)
  endif()
endforeach()
# GCC's packages install their own.
install(DIRECTORY "${conda_prefix}/share/licenses/gcc-libs/" DESTINATION ${licenses}/libgcc OPTIONAL)
install(DIRECTORY "${conda_prefix}/share/licenses/libstdc++/" DESTINATION ${licenses}/libstdcxx
        OPTIONAL)

if(KWELD_LIBDEVICE)
  cmake_path(GET KWELD_LIBDEVICE PARENT_PATH beside)
  conda_licenses(folder cuda-nvvm-tools)
  find_file(KWELD_LIBDEVICE_LICENSE NAMES EULA.txt LICENSE PATHS ${folder} "${beside}/../.."
            NO_DEFAULT_PATH)
  if(KWELD_LIBDEVICE_LICENSE)
    install(FILES "${KWELD_LIBDEVICE_LICENSE}" DESTINATION ${licenses}/libdevice)
  else()
    install(CODE [[message(FATAL_ERROR "kweld-jit holds NVIDIA's libdevice, whose licence was not "
      "found. Configure with -DKWELD_LIBDEVICE_LICENSE=FILE or -DKWELD_LIBDEVICE=OFF.")]])
  endif()
endif()
