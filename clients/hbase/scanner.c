#include "clients/hbase/scanner.h"

#include "core/value_parse.h"
#include "wire/http.h"
#include "wire/http_retry.h"

#define PAGE_BYTES (1 << 20)
/* The gateway counts rows, not bytes, and the next rows may be far larger than the last. */
#define MAX_PAGE_BYTES (8 << 20)
#define MAX_PAGE_ROWS 4096
#define FIRST_PAGE_ROWS 8
#define PAGE_GROWTH 16
#define PATIENCE_MS 15000
#define BLOCK_BYTES (64 << 10)

#define KEYS_ONLY                                                                                  \
    "{\"type\":\"FilterList\",\"op\":\"MUST_PASS_ALL\",\"filters\":[{\"type\":"                    \
    "\"FirstKeyOnlyFilter\"},{\"type\":\"KeyOnlyFilter\"}]}"

struct HbaseScanner {
    const HbaseFamily *family;
    const Cancel *cancel;
    GString *start; /* just after the last row that was fetched */
    char *end;      /* NULL for a scan by keys */
    char *filter;
    char *path; /* of the gateway's scanner, while there is one */
    bool ended;

    Hbase__Rows *page;
    size_t next, page_rows;
    GSList *blocks; /* that hold the page; the first has `room` bytes free at its start */
    size_t room;
};

static HbaseScanner *scanner_new(const HbaseFamily *family, const char *start, const char *end,
                                 char *filter, const Cancel *cancel)
{
    HbaseScanner scanner = {family,        cancel, g_string_new(start),
                            g_strdup(end), filter, .page_rows = FIRST_PAGE_ROWS};

    return g_memdup2(&scanner, sizeof scanner);
}

HbaseScanner *hbase_scan_range(const HbaseFamily *family, const char *start, const char *end,
                               bool keys_only, const Cancel *cancel)
{
    return scanner_new(family, start, end, keys_only ? g_strdup(KEYS_ONLY) : NULL, cancel);
}

HbaseScanner *hbase_scan_keys(const HbaseFamily *family, const GList *keys, const Cancel *cancel)
{
    json_t *ranges = json_array();
    g_autoptr(json_t) filter =
        json_pack("{s:s, s:o}", "type", "MultiRowRangeFilter", "ranges", ranges);

    for (; keys; keys = keys->next) {
        const GString *bytes = keys->data;
        g_autofree char *key = g_base64_encode((const guchar *)bytes->str, bytes->len);

        json_array_append_new(ranges, json_pack("{s:s, s:b, s:s, s:b}", "startRow", key,
                                                "startRowInclusive", true, "stopRow", key,
                                                "stopRowInclusive", true));
    }
    return scanner_new(family, "", NULL, json_dumps(filter, JSON_COMPACT), cancel);
}

/* Unpacking allocates three times for each cell, and all of that goes at once. */
static void *allocate(void *context, size_t size)
{
    HbaseScanner *scanner = context;

    size = (size / G_MEM_ALIGN + 1) * G_MEM_ALIGN;
    if (size > scanner->room) {
        scanner->room = MAX(size, BLOCK_BYTES);
        scanner->blocks = g_slist_prepend(scanner->blocks, g_malloc(scanner->room));
    }
    scanner->room -= size;
    return (char *)scanner->blocks->data + scanner->room;
}

static void keep(void *context, void *memory)
{
}

static void drop_page(HbaseScanner *scanner)
{
    g_clear_slist(&scanner->blocks, g_free);
    scanner->page = NULL;
    scanner->next = scanner->room = 0;
}

/* Where this fails, the gateway drops its scanner after a while. */
static void close_remote(HbaseScanner *scanner)
{
    g_autofree char *path = g_steal_pointer(&scanner->path);
    HbaseCall call = {"DELETE", path, HBASE_JSON, .cancel = scanner->cancel, .once = true};
    g_auto(HbaseReply) reply = {0};

    if (path)
        hbase_call(scanner->family->session, &call, &reply, NULL);
}

void hbase_scanner_free(HbaseScanner *scanner)
{
    if (!scanner)
        return;
    close_remote(scanner);
    drop_page(scanner);
    g_string_free(scanner->start, TRUE);
    g_free(scanner->end);
    g_free(scanner->filter);
    g_free(scanner);
}

static bool open_remote(HbaseScanner *scanner, GError **error)
{
    const HbaseFamily *family = scanner->family;
    Hbase__Scan scan = HBASE__SCAN__INIT;

    scan.has_start = true;
    scan.start = hbase_bytes((Slice){scanner->start->str, scanner->start->len});
    scan.has_end = scanner->end && *scanner->end;
    scan.end = hbase_bytes(slice_of(scanner->end ?: ""));
    scan.n_families = 1;
    scan.families = (char **)&family->name;
    scan.versions = 1;
    scan.filter = scanner->filter;

    g_autofree char *body = g_malloc(hbase__scan__get_packed_size(&scan));
    g_autofree char *path = g_strconcat(family->path, "/scanner", NULL);
    HbaseCall call = {"POST",          path,
                      HBASE_PROTOBUF,  {body, hbase__scan__pack(&scan, (uint8_t *)body)},
                      scanner->cancel, .once = true};
    g_auto(HbaseReply) reply = {0};

    if (!hbase_call(family->session, &call, &reply, error))
        return false;

    /* Only its last part: behind a proxy, the gateway does not know its own address. */
    const char *id = strrchr(reply.location ?: "", '/');
    if (!id)
        return fail(error, LADLE_ERROR_FAILED, "HBase did not say where its scanner is");
    scanner->path = g_strconcat(path, id, NULL);
    return true;
}

/* Only a prefix of `start` may fit in the URL, and then rows before it come too. */
static bool range_is_empty(const HbaseFamily *family, Slice start, const char *end, bool *empty,
                           const Cancel *cancel, GError **error)
{
    bool fits = start.size <= HBASE_MAX_PREFIX_BYTES;
    Slice prefix = fits ? start : hbase_key_prefix(start);
    g_autofree char *from = g_uri_escape_bytes((const guint8 *)prefix.data, prefix.size, NULL);
    g_autofree char *to = g_uri_escape_string(end, NULL, FALSE);
    g_autofree char *name = g_uri_escape_string(family->name, NULL, FALSE);
    g_autofree char *path =
        g_strdup_printf("%s/*?startrow=%s&endrow=%s&column=%s&limit=%d&filter=KeyOnlyFilter()",
                        family->path, from, to, name, fits ? 1 : G_MAXINT32);
    g_autoptr(json_t) reply = hbase_get_json(family->session, path, cancel, error);
    const json_t *rows = json_object_get(reply, "Row");
    const json_t *last = json_array_get(rows, json_array_size(rows) - 1);
    gsize size;
    g_autofree guchar *key = g_base64_decode(json_get_string(last, "key", ""), &size);
    int order = memcmp(key, start.data, MIN(size, start.size));

    *empty = !last || order < 0 || (order == 0 && size < start.size);
    return reply != NULL;
}

bool hbase_family_is_empty(const HbaseFamily *family, bool *empty, const Cancel *cancel,
                           GError **error)
{
    return range_is_empty(family, slice_of(""), "", empty, cancel, error);
}

/* When a region server fails, the gateway's scanner says that the rows have ended. Its other,
 * slower kind of scan does report errors. */
static bool confirm_end(HbaseScanner *scanner, GError **error)
{
    Slice start = {scanner->start->str, scanner->start->len};

    scanner->ended = !scanner->end;
    if (!scanner->ended && !range_is_empty(scanner->family, start, scanner->end, &scanner->ended,
                                           scanner->cancel, error))
        return scanner->ended = false;
    return scanner->ended || fail(error, LADLE_ERROR_UNAVAILABLE, "HBase ended a scan early");
}

static bool take_page(HbaseScanner *scanner, const GString *body, GError **error)
{
    ProtobufCAllocator allocator = {allocate, keep, scanner};
    Hbase__Rows *page = scanner->page =
        hbase__rows__unpack(&allocator, body->len, (uint8_t *)body->str);

    if (!page || page->n_rows == 0)
        return fail(error, LADLE_ERROR_FAILED, "HBase's reply to a scan is malformed");
    for (size_t i = 0; i < page->n_rows; i++)
        if (!text_is_utf8(hbase_slice(page->rows[i]->key)))
            return fail(error, LADLE_ERROR_DATA,
                        "%s has row keys that are not UTF-8 text, so another program lays it out",
                        scanner->family->table);

    Slice last = hbase_slice(page->rows[page->n_rows - 1]->key);
    g_string_truncate(scanner->start, 0);
    g_string_append_c(g_string_append_len(scanner->start, last.data, (gssize)last.size), '\0');
    scanner->page_rows = CLAMP(page->n_rows * PAGE_BYTES / body->len, 1,
                               MIN(scanner->page_rows * PAGE_GROWTH, MAX_PAGE_ROWS));
    return true;
}

/* It may succeed with no page, and is then called again. */
static bool fetch_page(HbaseScanner *scanner, GError **error)
{
    if (!scanner->path && !open_remote(scanner, error))
        return false;

    g_autofree char *path =
        g_strdup_printf("%s?n=%zu&c=%d", scanner->path, scanner->page_rows, G_MAXINT32);
    HbaseCall call = {"GET", path, HBASE_PROTOBUF, .cancel = scanner->cancel, .once = true};
    g_auto(HbaseReply) reply = {0};
    g_autoptr(GError) cause = NULL;

    call.max_reply = scanner->page_rows > 1 ? MAX_PAGE_BYTES : 0;
    if (hbase_call(scanner->family->session, &call, &reply, &cause))
        return reply.status == 204 ? confirm_end(scanner, error)
                                   : take_page(scanner, reply.body, error);
    if (call.max_reply && error_is(cause, LADLE_ERROR_TOO_LARGE)) {
        close_remote(scanner);
        scanner->page_rows = 1;
        return true;
    }
    return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error) &&
           fail(error, LADLE_ERROR_UNAVAILABLE, "HBase has dropped its scanner");
}

bool hbase_scanner_next(HbaseScanner *scanner, const Hbase__Row **row, GError **error)
{
    HttpRetry retry = {.patience_ms = PATIENCE_MS};
    GError *cause = NULL;

    while (!scanner->ended && (!scanner->page || scanner->next == scanner->page->n_rows)) {
        drop_page(scanner);
        if (fetch_page(scanner, &cause))
            continue;
        /* A page that was sent and lost is behind the gateway's scanner, so another starts. */
        close_remote(scanner);
        if (!http_retry(&retry, &cause, scanner->cancel)) {
            g_propagate_error(error, cause);
            return false;
        }
    }
    *row = scanner->ended ? NULL : scanner->page->rows[scanner->next++];
    return true;
}
