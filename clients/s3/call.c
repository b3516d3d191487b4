#include "clients/s3/call.h"

#include <gnutls/crypto.h>

#include "clients/s3/sigv4.h"
#include "clients/s3/xml.h"
#include "core/threads.h"
#include "wire/http_retry.h"

#define SILENT_PATIENCE_MS 2000
#define BUSY_PATIENCE_MS 30000
#define MAX_ERROR_BYTES ((size_t)64 << 10)
#define MAX_REPLY_BYTES ((size_t)256 << 20)
#define MD5_BYTES 16

#define KEY_ADVICE "check the access key, and that its policy allows this"

static const struct {
    const char *code;
    LadleError class;
    const char *advice;
} known_errors[] = {
    {"NoSuchBucket", LADLE_ERROR_INVALID, "create the bucket, or correct the store's URL"},
    {"SignatureDoesNotMatch", LADLE_ERROR_DENIED, "check the secret access key"},
    {"ExpiredToken", LADLE_ERROR_DENIED, "renew the session token"},
    {"InvalidToken", LADLE_ERROR_DENIED, "renew the session token"},
    {"RequestTimeTooSkewed", LADLE_ERROR_DENIED, "set this machine's clock"},
    {"InvalidObjectState", LADLE_ERROR_DENIED, "restore the object from its archive"},
    {"KeyTooLongError", LADLE_ERROR_INVALID, "choose a shorter path"},
    {"QuotaExceeded", LADLE_ERROR_NO_SPACE, "raise the quota"},
    {"BadDigest", LADLE_ERROR_UNAVAILABLE, "it was damaged on its way, so check the network"},
    {"IncompleteBody", LADLE_ERROR_UNAVAILABLE, "check the network"},
    {"RequestTimeout", LADLE_ERROR_UNAVAILABLE, "check the network"},
    {"ConditionalRequestConflict", LADLE_ERROR_UNAVAILABLE, "try again"},
    {"OperationAborted", LADLE_ERROR_UNAVAILABLE, "try again"},
};

/* What is wanted of a successful reply. Its failures are tried again as the request's are. */
typedef void *(*ReplyReader)(const S3Call *call, HttpExchange **exchange, void *context,
                             GError **error);

char *s3_key(const S3 *s3, const char *path)
{
    return store_join(s3->root, path);
}

char *s3_prefix(const S3 *s3, const char *path)
{
    g_autofree char *key = s3_key(s3, path);

    return g_strconcat(key, *key ? "/" : "", NULL);
}

/* SeaweedFS reads a backslash as a slash, so one could even lead out of the root. */
bool s3_check_path(const S3 *s3, const char *path, GError **error)
{
    return !s3->site.endpoint || !strchr(path, '\\') ||
           fail(error, LADLE_ERROR_INVALID,
                "the path \"%s\" holds a backslash, which S3 servers other than AWS may read as a "
                "slash; use another name",
                path);
}

static void add_header(GPtrArray *headers, const char *name, const char *value)
{
    if (value)
        g_ptr_array_add(headers, g_strconcat(name, ": ", value, NULL));
}

/* GnuTLS's is faster than GLib's, which serves where a FIPS mode forbids the first. */
static char *content_md5(const void *data, size_t size)
{
    guint8 digest[MD5_BYTES];
    gsize digest_size = sizeof digest;

    if (gnutls_hash_fast(GNUTLS_DIG_MD5, data, size, digest) != 0) {
        g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);

        g_checksum_update(checksum, data, (gssize)size);
        g_checksum_get_digest(checksum, digest, &digest_size);
    }
    return g_base64_encode(digest, digest_size);
}

/* The signature covers an object's bytes through their MD5, which every server checks. */
static GPtrArray *call_headers(const S3Call *call)
{
    GPtrArray *headers = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    bool stores = call->body_size && g_str_equal(call->method, "PUT");
    g_autofree char *md5 = stores ? content_md5(call->body, call->body_size) : NULL;
    g_autofree char *hash =
        stores ? g_strdup("UNSIGNED-PAYLOAD")
               : g_compute_checksum_for_data(G_CHECKSUM_SHA256, call->body, call->body_size);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *moment = g_date_time_format(now, "%Y%m%dT%H%M%SZ");

    for (const char *const *header = call->headers; header[0]; header += 2)
        add_header(headers, header[0], header[1]);
    add_header(headers, "Content-MD5", md5);
    add_header(headers, "x-amz-content-sha256", hash);
    add_header(headers, "x-amz-date", moment);
    return headers;
}

/* What a request is made with, which its refusal may show to be out of date. */
typedef struct {
    Credentials *credentials;
    char *region, *url;
} Pass;

static void pass_clear(Pass *pass)
{
    credentials_free(pass->credentials);
    g_free(pass->region);
    g_free(pass->url);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

static bool take_pass(S3 *s3, const S3Call *call, Pass *pass, GError **error)
{
    g_autofree char *key = s3_key(s3, call->path);
    LOCK(&s3->mutex);

    if (!s3->credentials && !(s3->credentials = credentials_find(&s3->settings, error)))
        return false;
    *pass = (Pass){credentials_copy(s3->credentials), g_strdup(s3->site.region),
                   site_url(&s3->site, call->on_bucket ? "" : key)};
    return true;
}

/* After a refusal: whether the bucket is in another region, or the files hold newer keys. */
static bool renew_pass(S3 *s3, const Pass *used, const HttpExchange *exchange)
{
    const char *region = http_header(exchange, "x-amz-bucket-region");
    int status = http_status(exchange);

    if (status < 300 || status > 403)
        return false;

    LOCK(&s3->mutex);
    if (region && site_is_region(region) && !g_str_equal(region, used->region)) {
        g_free(s3->site.region);
        s3->site.region = g_strdup(region);
        return true;
    }

    Credentials *now = credentials_find(&s3->settings, NULL);
    if (!now)
        return false;
    credentials_free(s3->credentials);
    s3->credentials = now;
    return !g_str_equal(now->secret_access_key, used->credentials->secret_access_key) ||
           g_strcmp0(now->session_token, used->credentials->session_token) != 0;
}

static HttpExchange *start(S3 *s3, const S3Call *call, const char *method, const Pass *pass)
{
    const Credentials *credentials = pass->credentials;
    const char *authority = strstr(pass->url, "://") + strlen("://");
    const char *path = strchr(authority, '/');
    g_autofree char *host = g_strndup(authority, (size_t)(path - authority));
    g_autofree char *query = sigv4_query(call->parameters);
    g_autofree char *url = g_strconcat(pass->url, *query ? "?" : "", query, NULL);
    g_autoptr(GPtrArray) headers = call_headers(call);
    bool reads = g_str_equal(method, "GET") || g_str_equal(method, "HEAD");

    add_header(headers, "Host", host);
    add_header(headers, "x-amz-security-token", credentials->session_token);

    g_autofree char *authorization = sigv4_authorization(
        &(SignedRequest){method, path, query, (const char *const *)headers->pdata, pass->region,
                         credentials->access_key_id, credentials->secret_access_key});
    add_header(headers, "Authorization", authorization);
    return http_request(s3->http, &(HttpRequest){.method = method,
                                                 .url = url,
                                                 .headers = (const char *const *)headers->pdata,
                                                 .cancel = call->cancel,
                                                 .body = reads ? NULL : call->body ?: "",
                                                 .body_size = call->body_size,
                                                 .once = call->witness != NULL});
}

static LadleError class_of(int status, const char **advice)
{
    if (status == 404)
        return LADLE_ERROR_NOT_FOUND;
    if (status == 412)
        return LADLE_ERROR_CONFLICT;
    if (status == 416)
        return LADLE_ERROR_DATA;
    if (status == 507)
        return *advice = "free some space", LADLE_ERROR_NO_SPACE;
    if (status == 401 || status == 403)
        return *advice = KEY_ADVICE, LADLE_ERROR_DENIED;
    if (status == 429 || status == 200 || (status >= 500 && status != 501))
        return *advice = "try again later", LADLE_ERROR_UNAVAILABLE;
    *advice = "check the store's endpoint and region";
    return LADLE_ERROR_FAILED;
}

/* Only the code and the message are repeated: the rest of a refusal can hold the session token. */
static bool fail_as_told(const S3Call *call, const json_t *reply, GError **error)
{
    const char *code = json_get_string(reply, "Code", "");
    const char *message = json_get_string(reply, "Message", NULL);
    const char *advice = NULL;
    LadleError class = class_of(call->status, &advice);

    for (size_t i = 0; i < G_N_ELEMENTS(known_errors); i++)
        if (g_str_equal(code, known_errors[i].code)) {
            class = known_errors[i].class;
            advice = known_errors[i].advice;
        }
    return fail(error, class, "S3 answers %d%s%.60s%s%.300s%s%s%s", call->status, *code ? " " : "",
                code, message ? " (" : "", message ?: "", message ? ")" : "", advice ? "; " : "",
                advice ?: "");
}

static bool fail_as_refused(S3 *s3, const S3Call *call, const Pass *pass, HttpExchange *exchange,
                            GError **error)
{
    /* A reply to HEAD has no body to say why. */
    bool asks_why = g_str_equal(call->method, "HEAD") && call->status >= 400 && call->status <= 403;
    g_autoptr(HttpExchange) again = asks_why ? start(s3, call, "GET", pass) : NULL;
    g_autoptr(GString) body = !again || http_await(again, NULL)
                                  ? http_read_all(again ?: exchange, MAX_ERROR_BYTES, NULL)
                                  : NULL;
    g_autoptr(json_t) reply = body ? s3_xml_parse(body) : NULL;

    return fail_as_told(call, reply, error);
}

static bool see_witness(S3 *s3, const S3Call *call, GError **error)
{
    S3Call look = {"look at", "HEAD", call->witness, .cancel = call->cancel};
    g_autoptr(HttpExchange) head = s3_send(s3, &look, error);

    return head != NULL;
}

static void *try_once(S3 *s3, S3Call *call, ReplyReader read, void *context, GError **error)
{
    for (int renewals = 0;; renewals++) {
        g_auto(Pass) pass = {0};
        g_autoptr(GError) cause = NULL;

        call->status = 0;
        if (!take_pass(s3, call, &pass, error))
            return NULL;

        g_autoptr(HttpExchange) exchange = start(s3, call, call->method, &pass);
        /* After signing, so that the request expires however long a pause comes between. */
        if (call->witness && !see_witness(s3, call, error))
            return NULL;

        bool answered = http_await(exchange, &cause);
        call->repeated |= http_was_repeated(exchange);
        /* A server may refuse a body, and hang up, before it has all of it. */
        if (!answered && (http_status(exchange) < 300 || error_is(cause, LADLE_ERROR_CANCELLED))) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        call->status = http_status(exchange);
        if (call->status < 300)
            return read(call, &exchange, context, error);
        if (renewals == 2 || !renew_pass(s3, &pass, exchange)) {
            fail_as_refused(s3, call, &pass, exchange, error);
            return NULL;
        }
    }
}

static void *persist(S3 *s3, S3Call *call, ReplyReader read, void *context, GError **error)
{
    HttpRetry retry = {0};
    g_autoptr(GError) cause = NULL;
    void *result;

    if (!s3_check_path(s3, call->path, error))
        return NULL;
    while (!(result = try_once(s3, call, read, context, &cause))) {
        retry.patience_ms =
            call->status >= 500 || call->status == 429 ? BUSY_PATIENCE_MS : SILENT_PATIENCE_MS;
        if (!http_retry(&retry, &cause, call->cancel))
            break;
        call->repeated = true;
    }
    if (result)
        return result;

    const char *path = *call->path ? call->path : "the store's root";
    if (error_is(cause, LADLE_ERROR_NOT_FOUND))
        return fail_null(error, LADLE_ERROR_NOT_FOUND, "%s does not exist", path);
    if (error_is(cause, LADLE_ERROR_UNAVAILABLE) && call->status == 0)
        return fail_null(error, LADLE_ERROR_UNAVAILABLE,
                         "cannot %s %s: %s; check the store's endpoint and the network",
                         call->action, path, cause->message);
    if (!error_is(cause, LADLE_ERROR_CANCELLED))
        g_prefix_error(&cause, "cannot %s %s: ", call->action, path);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static void *keep_exchange(const S3Call *call, HttpExchange **exchange, void *context,
                           GError **error)
{
    return g_steal_pointer(exchange);
}

HttpExchange *s3_send(S3 *s3, S3Call *call, GError **error)
{
    return persist(s3, call, keep_exchange, NULL, error);
}

static void *read_body(const S3Call *call, HttpExchange **exchange, void *etag, GError **error)
{
    GString *body = http_read_all(*exchange, call->reply_limit ?: MAX_REPLY_BYTES, error);

    if (body)
        *(char **)etag = g_strdup(http_header(*exchange, "ETag") ?: "");
    return body;
}

GString *s3_fetch(S3 *s3, S3Call *call, char **etag, GError **error)
{
    return persist(s3, call, read_body, (void *)etag, error);
}

static void *read_xml(const S3Call *call, HttpExchange **exchange, void *context, GError **error)
{
    g_autofree char *etag = NULL;
    g_autoptr(GString) body = read_body(call, exchange, (void *)&etag, error);

    if (!body)
        return NULL;

    bool may_be_empty = g_str_equal(call->method, "PUT") || g_str_equal(call->method, "DELETE");
    g_autoptr(json_t) reply = body->len == 0 && may_be_empty ? json_object() : s3_xml_parse(body);
    const char *root = json_get_string(reply, "", "Result");
    if (g_str_equal(root, "Error")) {
        fail_as_told(call, reply, error);
        return NULL;
    }
    if (!reply || !g_str_has_suffix(root, "Result"))
        return fail_null(error, LADLE_ERROR_UNAVAILABLE,
                         "the reply is not S3's; check the store's endpoint");
    if (!json_object_get(reply, "ETag"))
        json_object_set_new(reply, "ETag", json_lenient_string(etag));
    return g_steal_pointer(&reply);
}

json_t *s3_call(S3 *s3, S3Call *call, GError **error)
{
    return persist(s3, call, read_xml, NULL, error);
}
