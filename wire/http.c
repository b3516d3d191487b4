#include "wire/http.h"

#include <curl/curl.h>

#include "core/threads.h"
#include "wire/http_login.h"

#define CONNECT_SECONDS 10L
#define SILENCE_SECONDS 120
#define BUFFER_BYTES (128L * 1024)
/* Fits the upload buffer, with the framing of a chunk. */
#define GATHER_BYTES ((size_t)255 * 1024)
#define UPLOAD_BUFFER_BYTES (256L * 1024)
#define MAX_IDLE_CHANNELS 40

/* A multi handle owns the connections that its transfers leave open. */
struct HttpClient {
    pthread_mutex_t mutex;
    GPtrArray *idle; /* of CURLM */
    char *ca_file;
    HttpLogin *login; /* or NULL */
};

struct HttpExchange {
    HttpClient *client;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    const Cancel *cancel;
    bool sized;   /* the server may answer as soon as it has the last byte */
    char *server; /* for messages */
    char *url;    /* until the exchange starts */
    int silence_seconds;
    char problem[CURL_ERROR_SIZE];

    GString *gathered;    /* small pieces, since each send wakes the server */
    const char *outgoing; /* what http_send has yet to pass on */
    size_t outgoing_size;
    bool body_ended;
    const char *whole_body; /* or NULL */

    char *incoming; /* the room that http_read has left */
    size_t incoming_size;
    GString *overflow; /* what arrived beyond that room */
    size_t received;
    bool head_ended; /* of the latest reply */

    int sendings;
    bool once, paused, advanced, ended;
    CURLcode result;
};

static void start_curl(void)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        g_error("cannot start libcurl");
}

static void need_curl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_curl);
}

HttpClient *http_client_new_with(const HttpOptions *options)
{
    HttpClient *client = g_new(HttpClient, 1);

    if (options->servers)
        need_curl();
    *client = (HttpClient){PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new(), g_strdup(options->ca_file),
                           http_login_new(options)};
    return client;
}

HttpClient *http_client_new(void)
{
    return http_client_new_with(&(HttpOptions){0});
}

void http_client_free(HttpClient *client)
{
    for (guint i = 0; i < client->idle->len; i++)
        curl_multi_cleanup(client->idle->pdata[i]);
    g_ptr_array_unref(client->idle);
    http_login_free(client->login);
    g_free(client->ca_file);
    g_free(client);
}

static CURLM *take_channel(HttpClient *client)
{
    LOCK(&client->mutex);

    need_curl();
    return client->idle->len ? g_ptr_array_steal_index(client->idle, client->idle->len - 1)
                             : curl_multi_init();
}

static void return_channel(HttpClient *client, CURLM *multi)
{
    LOCK(&client->mutex);

    if (client->idle->len < MAX_IDLE_CHANNELS)
        g_ptr_array_add(client->idle, multi);
    else
        curl_multi_cleanup(multi);
}

static size_t give_body(char *buffer, size_t size, size_t count, void *context)
{
    HttpExchange *exchange = context;
    size_t given = MIN(size * count, exchange->outgoing_size);

    if (given == 0) {
        exchange->paused |= !exchange->body_ended;
        return exchange->body_ended ? 0 : CURL_READFUNC_PAUSE;
    }
    memcpy(buffer, exchange->outgoing, given);
    exchange->outgoing += given;
    exchange->outgoing_size -= given;
    exchange->advanced = true;
    return given;
}

/* When a kept connection turns out to be dead. */
static int rewind_body(void *context, curl_off_t offset, int origin)
{
    HttpExchange *exchange = context;

    exchange->outgoing_size += (size_t)(exchange->outgoing - exchange->whole_body - offset);
    exchange->outgoing = exchange->whole_body + offset;
    return CURL_SEEKFUNC_OK;
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
    HttpExchange *exchange = context;
    size_t total = size * count;
    size_t taken = MIN(total, exchange->incoming_size);

    if (exchange->overflow->len >= BUFFER_BYTES) {
        exchange->paused = true;
        return CURL_WRITEFUNC_PAUSE;
    }
    if (taken > 0) {
        memcpy(exchange->incoming, data, taken);
        exchange->incoming += taken;
        exchange->incoming_size -= taken;
    }
    g_string_append_len(exchange->overflow, data + taken, (gssize)(total - taken));
    exchange->received += total;
    exchange->advanced = true;
    return total;
}

static size_t take_header(char *line, size_t size, size_t count, void *context)
{
    HttpExchange *exchange = context;

    if (size * count > 5 && memcmp(line, "HTTP/", 5) == 0)
        exchange->head_ended = false;
    exchange->head_ended |= *line == '\r' || *line == '\n';
    return size * count;
}

static int count_sending(void *context, char *address, char *own_address, int port, int own_port)
{
    HttpExchange *exchange = context;

    return ++exchange->sendings > 1 && exchange->once ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static char *server_of(const char *url)
{
    g_autofree char *host = NULL;
    int port = -1;

    if (!g_uri_split_network(url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, NULL, &host,
                             &port, NULL))
        return g_strdup("the server");
    return port < 0 ? g_steal_pointer(&host) : g_strdup_printf("%s:%d", host, port);
}

static void configure_body(HttpExchange *exchange, const HttpRequest *request)
{
    CURL *easy = exchange->easy;

    curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
    if (request->body || request->body_size)
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body_size);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, UPLOAD_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_body);
    curl_easy_setopt(easy, CURLOPT_READDATA, exchange);
    if (request->body) {
        exchange->outgoing = exchange->whole_body = request->body;
        exchange->outgoing_size = request->body_size;
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, rewind_body);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, exchange);
    } else {
        /* A stream cannot be sent again if an idle connection turns out to be dead. */
        curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
        curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
    }
}

static void configure(HttpExchange *exchange, const HttpRequest *request)
{
    CURL *easy = exchange->easy;

    /* Waiting for "100 Continue" costs a round trip, and proves nothing. */
    exchange->headers = curl_slist_append(NULL, "Expect:");
    for (const char *const *header = request->headers; header && *header; header++)
        exchange->headers = curl_slist_append(exchange->headers, *header);

    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "ladle/" LADLE_VERSION);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, exchange->problem);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, count_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
    if (exchange->client->ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, exchange->client->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (request->has_body || request->body) {
        configure_body(exchange, request);
    } else if (g_str_equal(request->method, "HEAD")) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    } else if (g_str_equal(request->method, "GET")) {
        curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, BUFFER_BYTES);
    } else {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, "");
    }
}

HttpExchange *http_request(HttpClient *client, const HttpRequest *request)
{
    HttpExchange *exchange = g_new(HttpExchange, 1);

    *exchange = (HttpExchange){.client = client,
                               .multi = take_channel(client),
                               .cancel = request->cancel,
                               .once = request->once,
                               .sized = request->body_size > 0,
                               .server = server_of(request->url),
                               .url = g_strdup(request->url),
                               .silence_seconds = request->silence_seconds ?: SILENCE_SECONDS,
                               .gathered = g_string_new(NULL),
                               .overflow = g_string_new(NULL)};
    exchange->easy = curl_easy_init();
    if (!exchange->multi || !exchange->easy)
        g_error("out of memory");
    configure(exchange, request);
    curl_multi_add_handle(exchange->multi, exchange->easy);
    return exchange;
}

void http_free(HttpExchange *exchange)
{
    if (!exchange)
        return;
    curl_multi_remove_handle(exchange->multi, exchange->easy);
    curl_easy_cleanup(exchange->easy);
    return_channel(exchange->client, exchange->multi);
    curl_slist_free_all(exchange->headers);
    g_string_free(exchange->gathered, TRUE);
    g_string_free(exchange->overflow, TRUE);
    g_free(exchange->server);
    g_free(exchange->url);
    g_free(exchange);
}

/* Logging in may wait for a KDC, and may fail. */
static bool start(HttpExchange *exchange, GError **error)
{
    HttpLogin *login = exchange->client->login;

    if (login && !http_login_apply(login, exchange->url, exchange->easy, &exchange->headers, error))
        return false;
    curl_easy_setopt(exchange->easy, CURLOPT_HTTPHEADER, exchange->headers);
    g_clear_pointer(&exchange->url, g_free);
    return true;
}

/* Runs the transfer until some of a body has moved, or it has ended. */
static bool advance(HttpExchange *exchange, GError **error)
{
    if (exchange->url && !start(exchange, error))
        return false;

    gint64 deadline = g_get_monotonic_time() + exchange->silence_seconds * G_TIME_SPAN_SECOND;
    int running, waiting;

    exchange->advanced = false;
    if (exchange->paused) {
        exchange->paused = false;
        curl_easy_pause(exchange->easy, CURLPAUSE_CONT);
    }
    for (bool overdue = false; cancel_check(exchange->cancel, error);) {
        CURLMcode code = curl_multi_perform(exchange->multi, &running);
        const CURLMsg *message = curl_multi_info_read(exchange->multi, &waiting);

        if (code != CURLM_OK)
            return fail(error, LADLE_ERROR_FAILED, "libcurl: %s", curl_multi_strerror(code));
        if (message) {
            exchange->ended = true;
            /* libcurl takes a reply that ends within its headers for one without a body. */
            exchange->result =
                message->data.result ?: (exchange->head_ended ? CURLE_OK : CURLE_PARTIAL_FILE);
        }
        if (exchange->ended || exchange->advanced)
            return true;
        if (overdue)
            return fail(error, LADLE_ERROR_UNAVAILABLE, "%s has been silent for %d seconds",
                        exchange->server, exchange->silence_seconds);
        overdue = g_get_monotonic_time() > deadline;
        curl_multi_poll(exchange->multi, NULL, 0, CANCEL_POLL_MS, NULL);
    }
    return false;
}

static bool check_result(const HttpExchange *exchange, GError **error)
{
    CURLcode result = exchange->result;
    const char *problem = *exchange->problem ? exchange->problem : curl_easy_strerror(result);
    bool hopeless = result == CURLE_URL_MALFORMAT || result == CURLE_UNSUPPORTED_PROTOCOL;

    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return fail(error, LADLE_ERROR_FAILED,
                    "cannot trust %s (%s); its certificate must name this host, and come from a "
                    "CA of the system's or from one in the PEM file that \"ca_file\" names",
                    exchange->server, problem);
    return result == CURLE_OK ||
           fail(error, hopeless ? LADLE_ERROR_FAILED : LADLE_ERROR_UNAVAILABLE,
                "no proper answer from %s (%s)", exchange->server, problem);
}

static bool pass_on(HttpExchange *exchange, const void *data, size_t size, GError **error)
{
    bool alive = true;

    exchange->outgoing = data;
    exchange->outgoing_size = size;
    while (alive && exchange->outgoing_size > 0 && !exchange->ended && exchange->received == 0)
        alive = advance(exchange, error);

    bool sent = exchange->outgoing_size == 0 && (!exchange->ended || exchange->sized);
    exchange->outgoing_size = 0;
    return alive && check_result(exchange, error) &&
           (sent || fail(error, LADLE_ERROR_UNAVAILABLE, "%s answered before the request had ended",
                         exchange->server));
}

static bool pass_on_gathered(HttpExchange *exchange, GError **error)
{
    GString *gathered = exchange->gathered;
    bool passed = gathered->len == 0 || pass_on(exchange, gathered->str, gathered->len, error);

    g_string_truncate(gathered, 0);
    return passed;
}

bool http_send(HttpExchange *exchange, const void *data, size_t size, GError **error)
{
    if (exchange->gathered->len + size > GATHER_BYTES && !pass_on_gathered(exchange, error))
        return false;
    if (size > GATHER_BYTES / 2)
        return pass_on(exchange, data, size, error);
    g_string_append_len(exchange->gathered, data, (gssize)size);
    return true;
}

bool http_await(HttpExchange *exchange, GError **error)
{
    if (!pass_on_gathered(exchange, error))
        return false;
    exchange->body_ended = true;
    while (!exchange->ended && exchange->received == 0)
        if (!advance(exchange, error))
            return false;
    return exchange->received > 0 || check_result(exchange, error);
}

int http_status(const HttpExchange *exchange)
{
    long status = 0;

    curl_easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &status);
    return status < 200 || !exchange->head_ended ? 0 : (int)status;
}

const char *http_header(const HttpExchange *exchange, const char *name)
{
    struct curl_header *header;

    return curl_easy_header(exchange->easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : NULL;
}

bool http_was_repeated(const HttpExchange *exchange)
{
    return exchange->sendings > 1;
}

const char *http_location(const HttpExchange *exchange)
{
    char *url = NULL;

    curl_easy_getinfo(exchange->easy, CURLINFO_REDIRECT_URL, &url);
    return url;
}

gssize http_read(HttpExchange *exchange, void *data, size_t size, GError **error)
{
    size_t waiting = MIN(size, exchange->overflow->len);
    bool alive = true;

    memcpy(data, exchange->overflow->str, waiting);
    g_string_erase(exchange->overflow, 0, (gssize)waiting);
    if (waiting == size)
        return (gssize)size;

    exchange->incoming = (char *)data + waiting;
    exchange->incoming_size = size - waiting;
    while (alive && exchange->incoming_size == size && !exchange->ended)
        alive = advance(exchange, error);

    size_t filled = size - exchange->incoming_size;
    exchange->incoming_size = 0;
    return alive && (filled > 0 || check_result(exchange, error)) ? (gssize)filled : -1;
}

GString *http_read_all(HttpExchange *exchange, size_t limit, GError **error)
{
    g_autoptr(GString) body = g_string_new(NULL);
    char piece[16 * 1024];
    gssize count;

    while ((count = http_read(exchange, piece, sizeof piece, error)) > 0) {
        g_string_append_len(body, piece, count);
        if (body->len > limit)
            return fail_null(error, LADLE_ERROR_TOO_LARGE, "%s sent a reply of over %zu bytes",
                             exchange->server, limit);
    }
    return count < 0 ? NULL : g_steal_pointer(&body);
}
