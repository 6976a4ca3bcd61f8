#include "cache/valkey/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <cstdlib>

namespace kweld::cache {
namespace {

using Session = std::unique_ptr<SSL, void (*)(SSL *)>;

/// Leaves OpenSSL's queue of errors empty, since the user's program may read it too.
tl::unexpected<Error> tls_failure(const std::string &what) {
  const char *reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return fail(ErrorKind::io, reason ? what + ": " + reason : what);
}

/// OpenSSL reads and writes memory, and the socket underneath keeps the deadlines.
class Tls final : public Stream {
public:
  Tls(std::unique_ptr<Stream> socket, Session session)
      : socket_(std::move(socket)), session_(std::move(session)) {
    SSL_set_bio(session_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  }

  Result<> shake_hands(Deadline deadline) {
    return drive(deadline, [&] { return SSL_connect(session_.get()); });
  }

  Result<> send(std::string_view bytes, Deadline deadline) override {
    std::size_t count = 0;
    return drive(deadline,
                 [&] { return SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count); });
  }

  Result<std::string> receive(Deadline deadline) override {
    std::string bytes(SSL3_RT_MAX_PLAIN_LENGTH, '\0');
    std::size_t count = 0;
    KWELD_TRY(drive(
        deadline, [&] { return SSL_read_ex(session_.get(), bytes.data(), bytes.size(), &count); }));
    bytes.resize(count);
    return bytes;
  }

private:
  template <class Step> Result<> drive(Deadline deadline, const Step &step) {
    for (;;) {
      ERR_clear_error();
      const int outcome = SSL_get_error(session_.get(), step());
      if (outcome != SSL_ERROR_NONE && outcome != SSL_ERROR_WANT_READ)
        return explain_failure();
      KWELD_TRY(flush(deadline));
      if (outcome == SSL_ERROR_NONE)
        return {};
      KWELD_ASSIGN(const std::string bytes, socket_->receive(deadline));
      BIO_write(SSL_get_rbio(session_.get()), bytes.data(), static_cast<int>(bytes.size()));
    }
  }

  Result<> flush(Deadline deadline) {
    BIO *pending = SSL_get_wbio(session_.get());
    std::string bytes(BIO_ctrl_pending(pending), '\0');
    BIO_read(pending, bytes.data(), static_cast<int>(bytes.size()));
    return socket_->send(bytes, deadline);
  }

  tl::unexpected<Error> explain_failure() const {
    const long verdict = SSL_get_verify_result(session_.get());
    if (verdict == X509_V_OK)
      return tls_failure("TLS failed");
    return tls_failure(std::string("its certificate is not trusted (") +
                       X509_verify_cert_error_string(verdict) + ")");
  }

  std::unique_ptr<Stream> socket_;
  Session session_;
};

/// Where distributions keep theirs: Debian and Arch, Red Hat, SUSE, Alpine.
constexpr const char *system_bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                          "/etc/pki/tls/certs/ca-bundle.crt",
                                          "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

bool load_trusted(SSL_CTX *context, const std::string &ca_file) {
  if (!ca_file.empty())
    return SSL_CTX_load_verify_locations(context, ca_file.c_str(), nullptr) == 1;
  // A bundled OpenSSL's default is a folder of the machine that built it.
  if (!std::getenv(X509_get_default_cert_file_env()) &&
      !std::getenv(X509_get_default_cert_dir_env()))
    for (const char *bundle : system_bundles)
      if (SSL_CTX_load_verify_locations(context, bundle, nullptr) == 1)
        break;
  return SSL_CTX_set_default_verify_paths(context) == 1;
}

bool expect_host(SSL *session, const std::string &host) {
  return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1 ||
         (SSL_set1_host(session, host.c_str()) == 1 &&
          SSL_set_tlsext_host_name(session, host.c_str()) == 1);
}

} // namespace

Result<std::unique_ptr<Stream>> start_tls(std::unique_ptr<Stream> socket, const std::string &host,
                                          const std::string &ca_file, Deadline deadline) {
  // A compilation may still be using the connection while exit handlers run.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX *)> context(SSL_CTX_new(TLS_client_method()),
                                                              SSL_CTX_free);
  if (!context || SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) != 1)
    return tls_failure("cannot set up TLS");
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  if (!load_trusted(context.get(), ca_file))
    return tls_failure("cannot load the trusted certificates " + ca_file);

  Session session(SSL_new(context.get()), SSL_free);
  if (!session || !expect_host(session.get(), host))
    return tls_failure("cannot set up TLS");
  auto stream = std::make_unique<Tls>(std::move(socket), std::move(session));
  KWELD_TRY(stream->shake_hands(deadline));
  return stream;
}

} // namespace kweld::cache
