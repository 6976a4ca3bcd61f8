# From the checkout: rattler-build build --recipe packaging/conda --channel conda-forge
# The pins that matter are those of tools/toolchain/build.txt.
package:
  name: kweld
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  # conda-forge has no Level Zero headers, and libdevice has a licence of its own.
  script: |
    cmake -B conda-build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release \
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX" \
      -DKWELD_BUNDLE=OFF -DKWELD_TESTS=OFF -DKWELD_WERROR=OFF \
      -DKWELD_LEVEL_ZERO=OFF -DKWELD_LIBDEVICE=OFF
    cmake --build conda-build --parallel "$CPU_COUNT"
    cmake --install conda-build --strip

requirements:
  build:
    - gcc_linux-64 13.*
    - gxx_linux-64 13.*
    - sysroot_linux-64 2.28.*
    - cmake >=3.25
    - ninja
  host:
    - llvmdev 19.1.7.*
    - clangdev 19.1.7.*
    - clang-19 19.1.7.*
    - libllvmspirv19 19.1.*
    - llvm-spirv-19 19.1.*
    - spirv-headers
    - spirv-tools 2024.3.*
    - zlib
    - zstd
    - ocl-icd >=2.3
    - opencl-headers
    - cli11 >=2.6
    - cpp-expected
    - libhiredis
    - libsodium
    - nlohmann_json
    - openssl 3.*
  run:
    - libllvm19 19.1.7.*
    - libllvmspirv19 19.1.*
    - llvm-spirv-19 19.1.*
    - ocl-icd >=2.3

tests:
  - script:
      - kweld doctor
    requirements:
      run:
        - pocl-cpu >=7.1

about:
  summary: JIT kernel fusion for OpenCL and SYCL
  license: Apache-2.0 WITH LLVM-exception
  license_file:
    - LICENSE
    - NOTICE
