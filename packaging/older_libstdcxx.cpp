// GCC 13 moved one part of std::string into libstdc++ 13. It is all that libkweld would need from
// that release, so a private copy keeps the library usable with GCC 12's, as on Debian 12.
#include <string>

#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE >= 13 && _GLIBCXX_USE_CXX11_ABI
template void std::string::_M_replace_cold(char *, size_type, const char *, size_type, size_type);
#endif
