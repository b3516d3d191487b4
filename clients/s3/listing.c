/* A directory exists while any key lies below it. */
#include <curl/curl.h>

#include "clients/s3/objects.h"
#include "clients/s3/xml.h"
#include "core/crew.h"

#define PAGE_KEYS 1000
#define CHECKS_AT_ONCE 12

typedef struct {
    S3 *s3;
    const char *path;
    bool shallow;      /* what is below a subdirectory is rolled up */
    const char *after; /* a name, or NULL */
    size_t page_keys;
    char *prefix, *token;
    bool ended, found_keys;
} Pager;

static void pager_clear(Pager *pager)
{
    g_free(pager->prefix);
    g_free(pager->token);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pager, pager_clear)

static json_t *next_page(Pager *pager, GError **error)
{
    pager->prefix = pager->prefix ?: s3_prefix(pager->s3, pager->path);

    g_autofree char *keys = g_strdup_printf("%zu", pager->page_keys ?: PAGE_KEYS);
    g_autofree char *start =
        pager->after && !pager->token ? g_strconcat(pager->prefix, pager->after, NULL) : NULL;
    S3Call call = {"list",
                   "GET",
                   pager->path,
                   {"list-type", "2", "encoding-type", "url", "prefix", pager->prefix, "max-keys",
                    keys, "delimiter", pager->shallow ? "/" : NULL,
                    start ? "start-after" : "continuation-token", start ?: pager->token},
                   .on_bucket = true};
    g_autoptr(json_t) page = s3_call(pager->s3, &call, error);
    const char *token = json_get_string(page, "NextContinuationToken", NULL);

    if (!page)
        return NULL;
    pager->found_keys |= json_array_size(json_object_get(page, "Contents")) > 0 ||
                         json_array_size(json_object_get(page, "CommonPrefixes")) > 0;
    pager->ended = !s3_xml_is_truncated(page);
    if (!pager->ended && (!token || g_strcmp0(token, pager->token) == 0))
        return fail_null(error, LADLE_ERROR_FAILED,
                         "cannot list %s: the server gives no next page; it must support "
                         "ListObjectsV2",
                         pager->path);
    g_free(pager->token);
    pager->token = g_strdup(token);
    return g_steal_pointer(&page);
}

/* An entry's key or prefix, relative to the directory. */
static char *name_of(const Pager *pager, const json_t *page, const json_t *entry, GError **error)
{
    g_autofree char *text =
        g_strdup(json_get_string(entry, "Key", json_get_string(entry, "Prefix", "")));
    g_autofree char *key = g_str_equal(json_get_string(page, "EncodingType", ""), "url")
                               ? g_uri_unescape_string(g_strdelimit(text, "+", ' '), NULL)
                               : g_strdup(text);

    if (!key || !g_str_has_prefix(key, pager->prefix) || !g_utf8_validate(key, -1, NULL))
        return fail_null(error, LADLE_ERROR_DATA,
                         "cannot list %s: the server gives the garbled key \"%s\"", pager->path,
                         text);
    return g_strdup(key + strlen(pager->prefix));
}

json_t *s3_walk(S3 *s3, const char *path, GError **error)
{
    g_auto(Pager) pager = {s3, .path = path};
    g_autoptr(json_t) objects = json_object();
    const json_t *entry;
    size_t index;

    while (!pager.ended) {
        g_autoptr(json_t) page = next_page(&pager, error);

        if (!page)
            return NULL;
        json_array_foreach (json_object_get(page, "Contents"), index, entry) {
            g_autofree char *name = name_of(&pager, page, entry, error);

            if (!name)
                return NULL;
            json_object_set_new(objects, name,
                                json_pack("{s:I, s:s}", "bytes",
                                          (json_int_t)s3_xml_number(entry, "Size"), "etag",
                                          json_get_string(entry, "ETag", "")));
        }
    }
    return g_steal_pointer(&objects);
}

static bool is_directory(S3 *s3, const char *path, bool *exists, GError **error)
{
    g_auto(Pager) pager = {s3, path, .page_keys = 1};

    for (*exists = false; !*exists && !pager.ended;) {
        g_autoptr(json_t) page = next_page(&pager, error);

        if (!page)
            return false;
        *exists = json_array_size(json_object_get(page, "Contents")) > 0;
    }
    return true;
}

/* For a directory with no key below it. */
static bool accept_only_the_bucket(const S3 *s3, const char *path, GError **error)
{
    return (!*path && !*s3->root) || fail(error, LADLE_ERROR_NOT_FOUND, "%s does not exist",
                                          *path ? path : "the store's root");
}

static bool require_directory(S3 *s3, const char *path, GError **error)
{
    bool exists;

    return is_directory(s3, path, &exists, error) &&
           (exists || accept_only_the_bucket(s3, path, error));
}

static uint64_t id_of(const char *etag)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, etag, -1);

    digest[15] = '\0';
    return g_ascii_strtoull(digest, NULL, 16);
}

bool s3_stat(Store *store, const char *path, FileInfo *info, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(HttpExchange) head = *path ? s3_head((S3 *)store, path, &cause) : NULL;

    if (!head) {
        *info = (FileInfo){.is_directory = true};
        return (!cause || error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error)) &&
               require_directory((S3 *)store, path, error);
    }
    *info = (FileInfo){0};
    info->bytes = g_ascii_strtoll(http_header(head, "Content-Length") ?: "0", NULL, 10);
    info->modified = (int64_t)curl_getdate(http_header(head, "Last-Modified") ?: "", NULL) * 1000;
    info->id = id_of(http_header(head, "ETag") ?: "");
    return true;
}

typedef struct {
    Pager pager;
    GPtrArray *entries;
    GHashTable *directories; /* the names of those among the entries */
} Listing;

static bool is_wanted(const Listing *listing, const char *name)
{
    return *name && g_strcmp0(name, listing->pager.after) > 0;
}

static bool add_files(Listing *listing, const json_t *page, GError **error)
{
    const json_t *entry;
    size_t index;

    json_array_foreach (json_object_get(page, "Contents"), index, entry) {
        g_autofree char *name = name_of(&listing->pager, page, entry, error);
        g_autoptr(GDateTime) time =
            g_date_time_new_from_iso8601(json_get_string(entry, "LastModified", ""), NULL);

        if (!name)
            return false;
        if (is_wanted(listing, name) && !strchr(name, '/'))
            file_list_add(listing->entries, name,
                          (FileInfo){.bytes = s3_xml_number(entry, "Size"),
                                     .modified = time ? g_date_time_to_unix(time) * 1000 : 0,
                                     .id = id_of(json_get_string(entry, "ETag", ""))});
    }
    return true;
}

typedef struct {
    const Pager *pager;
    GPtrArray *names; /* each becomes empty if there is no such directory */
} Candidates;

static bool check_candidate(void *context, size_t index, GError **error)
{
    const Candidates *candidates = context;
    char *name = candidates->names->pdata[index];
    g_autofree char *path = store_join(candidates->pager->path, name);
    bool exists;

    if (!is_directory(candidates->pager->s3, path, &exists, error))
        return false;
    if (!exists)
        *name = '\0';
    return true;
}

static bool add_directories(Listing *listing, GPtrArray *names, bool check, GError **error)
{
    Candidates candidates = {&listing->pager, names};

    if (check && !crew_try(names->len, CHECKS_AT_ONCE, check_candidate, &candidates, error))
        return false;
    for (guint i = 0; i < names->len; i++)
        if (is_wanted(listing, names->pdata[i]) &&
            g_hash_table_add(listing->directories, g_strdup(names->pdata[i])))
            file_list_add(listing->entries, names->pdata[i], (FileInfo){.is_directory = true});
    return true;
}

static bool add_page(Listing *listing, GError **error)
{
    g_autoptr(json_t) page = next_page(&listing->pager, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const json_t *entry;
    size_t index;

    json_array_foreach (json_object_get(page, "CommonPrefixes"), index, entry) {
        char *name = name_of(&listing->pager, page, entry, error);

        if (!name)
            return false;
        g_ptr_array_add(names, g_strdelimit(name, "/", '\0'));
    }
    /* Servers that keep real directories, such as SeaweedFS, go on listing an emptied one. */
    return page && add_files(listing, page, error) &&
           add_directories(listing, names, listing->pager.s3->site.endpoint != NULL, error);
}

/* The key "a/" comes after "a.b", so a listing that stops at that name may lack the directory a. */
static bool add_overtaken(Listing *listing, const char *last, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (size_t size = 1; last[size]; size++)
        if ((guchar)last[size] < '/')
            g_ptr_array_add(names, g_strndup(last, size));
    return add_directories(listing, names, true, error);
}

GPtrArray *s3_list(Store *store, const char *path, const char *after, size_t limit, GError **error)
{
    g_autoptr(GPtrArray) entries = file_list_new();
    g_autoptr(GHashTable) directories =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Listing listing = {
        {(S3 *)store, path, true, after, .page_keys = limit ? MIN(limit + 1, PAGE_KEYS) : 0},
        entries,
        directories};
    bool listed = true;

    while (listed && !listing.pager.ended && (!limit || entries->len < limit))
        listed = add_page(&listing, error);
    file_list_sort(entries);
    if (listed && !listing.pager.ended) {
        listed = add_overtaken(&listing, ((FileInfo *)entries->pdata[limit - 1])->name, error);
        file_list_sort(entries);
    }
    pager_clear(&listing.pager);
    if (listed && entries->len == 0)
        listed = after || listing.pager.found_keys
                     ? require_directory((S3 *)store, path, error)
                     : accept_only_the_bucket((S3 *)store, path, error);
    if (!listed)
        return NULL;
    if (limit && entries->len > limit)
        g_ptr_array_set_size(entries, (int)limit);
    return g_steal_pointer(&entries);
}
