#include "support/digest.h"

#include <catch2/catch_test_macros.hpp>

using namespace kweld;

TEST_CASE("a digest is BLAKE2b-256") {
  CHECK(digest_of("abc").hex() ==
        "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319");
}

TEST_CASE("only 64 hex digits parse as a digest") {
  const Digest digest = digest_of("abc");
  CHECK(Digest::from_hex(digest.hex()) == digest);
  CHECK_FALSE(Digest::from_hex(digest.hex().substr(2)));
  CHECK_FALSE(Digest::from_hex(digest.hex().substr(2) + "zz"));
}
