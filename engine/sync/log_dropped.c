/* A table that is dropped must not stop the others of its capture, for which the server would go on
 * keeping its log. */
#include "engine/import/request.h"
#include "engine/publish/manifest.h"
#include "engine/sync/captures.h"
#include "engine/sync/log.h"

/* The directory has the table's own name, which a request may spell with a schema or in capitals.
 */
static bool was_captured(Store *store, const json_t *request, const char *name)
{
    const char *bare = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    g_autofree char *lower = g_utf8_strdown(bare, -1);
    const char *spellings[] = {name, bare, lower};

    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *target = import_request_target(request, spellings[i], NULL);
        g_autoptr(Manifest) manifest = NULL;

        if (target && manifest_read(store, target, &manifest, NULL) && manifest &&
            g_str_equal(
                json_get_string(json_object_get(manifest->json, "incremental"), "method", ""),
                log_method.name))
            return true;
    }
    return false;
}

static bool was_dropped(Session *session, Store *store, const json_t *request, const char *name)
{
    g_autoptr(GError) cause = NULL;

    if (!name || !request_reads_log(request) || import_request_mode(request) != MODE_APPEND)
        return false;
    json_decref(session->database->driver->catalog->find_table(
        session, json_get_string(request, "schema", NULL), name, &cause));
    return error_is(cause, LADLE_ERROR_NOT_FOUND) && !strpbrk(name, "*?") &&
           was_captured(store, request, name);
}

json_t *request_without_dropped(Session *session, Store *store, const json_t *request,
                                json_t *warnings)
{
    const json_t *entries = json_object_get(request, "tables");
    g_autoptr(json_t) left = json_array();
    size_t index;
    json_t *entry;

    json_array_foreach (entries, index, entry) {
        g_autoptr(json_t) own = import_request_for_entry(request, entry);
        const char *name = json_get_string(own, "table", NULL);

        if (was_dropped(session, store, own, name))
            json_array_append_new(
                warnings, json_sprintf("the table %s was dropped or renamed, so its files stay as "
                                       "they are; take it out of \"tables\"",
                                       name));
        else
            json_array_append(left, entry);
    }
    if (json_array_size(left) == 0 || json_array_size(left) == json_array_size(entries))
        return NULL;

    json_t *rest = json_copy((json_t *)request);
    json_object_set(rest, "tables", left);
    return rest;
}
