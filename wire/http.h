/* An HTTP client whose bodies are pushed and pulled by the calling thread, with no copy on disk. */
#pragma once

#include "core/cancel.h"
#include "wire/kerberos.h"

/* Keeps connections for reuse. Safe to use from several threads. It follows no redirect and uses
 * no proxy. */
typedef struct HttpClient HttpClient;

/* One request and its reply, for one thread at a time. A server that cannot be reached, breaks off
 * or is silent for two minutes is LADLE_ERROR_UNAVAILABLE. Messages never hold a URL's query. */
typedef struct HttpExchange HttpExchange;

typedef struct {
    const char *method;
    const char *url;            /* sent as written */
    const char *const *headers; /* "Name: value", NULL-terminated; or NULL */
    bool has_body;              /* which http_send supplies */
    const Cancel *cancel;
    size_t body_size; /* if it is known; a body of size 0 is sent in chunks */
    /* In place of has_body: the whole body, of body_size bytes or none, borrowed until http_free.
     * Unlike a streamed one, it goes over a kept connection. */
    const void *body;
    int silence_seconds; /* in place of two minutes, if not 0 */
    bool once;           /* it fails where it would be repeated: see http_was_repeated */
} HttpRequest;

typedef struct {
    const char *ca_file; /* or NULL for the system's certificates */
    /* URLs, NULL-terminated. Credentials and cookies go only to their schemes, hosts and ports. */
    const char *const *servers;
    Kerberos *kerberos; /* for SPNEGO; borrowed for the client's life */
    /* Otherwise for basic authentication, if `user` is set. The file is read for each request. */
    const char *user, *password, *password_file;
} HttpOptions;

/* With no credentials, and the system's certificates. */
HttpClient *http_client_new(void);
HttpClient *http_client_new_with(const HttpOptions *options);
/* After all of its exchanges. */
void http_client_free(HttpClient *client);

/* Contacts nothing yet. */
HttpExchange *http_request(HttpClient *client, const HttpRequest *request);
/* Cuts the connection if the exchange has not ended. */
void http_free(HttpExchange *exchange);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpExchange, http_free)

/* Returns once the bytes are buffered or on their way, so the network works while the caller makes
 * more. It fails if the server ends the exchange early, and http_status may then tell why. */
bool http_send(HttpExchange *exchange, const void *data, size_t size, GError **error);

/* Ends the request's body, and waits for the reply's status and headers. */
bool http_await(HttpExchange *exchange, GError **error);

/* 0 until a reply has come. */
int http_status(const HttpExchange *exchange);

/* A header of the reply, by its name in any letter case; or NULL. Borrowed until the next call. */
const char *http_header(const HttpExchange *exchange, const char *name);

/* Whether the request went out twice, as it does when a kept connection dies before the reply. */
bool http_was_repeated(const HttpExchange *exchange);

/* Where the reply redirects to, as an absolute URL; or NULL. After the whole body. Borrowed. */
const char *http_location(const HttpExchange *exchange);

/* Reads up to `size` bytes of the reply's body. Returns how many, 0 at the end, or -1. */
gssize http_read(HttpExchange *exchange, void *data, size_t size, GError **error);

/* The rest of the reply's body; more than `limit` bytes is LADLE_ERROR_TOO_LARGE. */
GString *http_read_all(HttpExchange *exchange, size_t limit, GError **error);

/* Whether two URLs have the same scheme, host and port. */
bool http_same_server(const char *url, const char *other);

/* In lower case; NULL for a malformed URL. */
char *http_host(const char *url);
