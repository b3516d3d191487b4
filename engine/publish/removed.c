#include "engine/publish/removed.h"

/* S3 refuses a request 15 minutes after it was signed. The rest allows for clocks that differ, and
 * for the time that publishing takes. */
#define REMEMBERED_SECONDS (60 * 60)

/* Size and name in one text. */
static char *key_of(const char *name, int64_t bytes)
{
    return g_strdup_printf("%" G_GINT64_FORMAT " %s", bytes, name);
}

json_t *removed_lately(const Manifest *manifest)
{
    int64_t since = g_get_real_time() / G_USEC_PER_SEC - REMEMBERED_SECONDS;
    json_t *lately = json_object();
    json_t *entry;
    size_t index;

    json_array_foreach (manifest ? json_object_get(manifest->json, "removed") : NULL, index,
                        entry) {
        g_autofree char *key =
            key_of(json_get_string(entry, "name", ""), json_get_integer(entry, "bytes", 0));

        if (json_get_integer(entry, "at", 0) > since)
            json_object_set(lately, key, entry);
    }
    return lately;
}

bool removed_threatens(const json_t *lately, const char *name, int64_t bytes)
{
    g_autofree char *key = key_of(name, bytes);

    return json_object_get(lately, key) != NULL;
}

json_t *removed_after(const Manifest *previous, const json_t *files)
{
    g_autoptr(GHashTable) staying = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) lately = removed_lately(previous);
    g_autoptr(json_t) removed = json_array();
    const char *key;
    json_t *item;
    size_t index;

    json_object_foreach (lately, key, item)
        json_array_append(removed, item);
    json_array_foreach (files, index, item)
        g_hash_table_add(staying, (char *)json_get_string(item, "name", ""));
    json_array_foreach (previous ? previous->files : NULL, index, item) {
        const char *name = json_get_string(item, "name", "");

        /* Hidden files have their run's id in their names. */
        if (!g_hash_table_contains(staying, name) && !name_is_hidden(name))
            json_array_append_new(removed,
                                  json_pack("{s:s, s:O, s:I}", "name", name, "bytes",
                                            json_object_get(item, "bytes"), "at",
                                            (json_int_t)(g_get_real_time() / G_USEC_PER_SEC)));
    }
    return json_array_size(removed) ? g_steal_pointer(&removed) : NULL;
}
