# Writes OUTPUT, which defines a hash of VERSIONS and of the files INPUTS. Run with cmake -P.
set(hashes "${VERSIONS}")
foreach(input IN LISTS INPUTS)
  file(SHA256 "${input}" hash)
  string(APPEND hashes " ${hash}")
endforeach()
string(SHA256 id "${hashes}")
file(WRITE "${OUTPUT}"
     "namespace kweld {\nextern const char *const compiler_build_hex = \"${id}\";\n}\n")
