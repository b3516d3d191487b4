#include "engine/hbase/relay.h"

#include "engine/hbase/origin.h"
#include "engine/hbase/outlet.h"
#include "engine/import/request.h"
#include "engine/import/run.h"
#include "engine/sync/request.h"
#include "formats/registry.h"

typedef struct {
    Outlet base;
    const Resources *resources;
    json_t *request;
    HbaseFamily *family;
    Store *store;
    char *directory;
} Relay;

static bool send_changes(const Relay *relay, const json_t *record, const Cancel *cancel,
                         GError **error)
{
    g_autoptr(json_t) request = json_pack("{s:s, s:s, s:O*, s:o}", "source", relay->directory,
                                          "store", relay->store->settings.name, "parallelism",
                                          json_object_get(relay->request, "parallelism"), "hbase",
                                          json_deep_copy(json_object_get(relay->request, "hbase")));

    json_object_set(json_object_get(request, "hbase"), "row_key", json_object_get(record, "key"));

    g_autoptr(json_t) plain = hbase_plain_request(request, "hbase");
    g_autoptr(Origin) origin = files_origin_open(relay->resources, plain, cancel, error);
    g_autoptr(Run) run = run_new("delivery", NULL, NULL);
    if (!origin)
        return false;

    ImportTable *table = origin->tables->pdata[0];
    table->outlet = hbase_outlet_new(request, relay->family, relay->store, record);
    table->action = "deliver the changes in";
    run_cancel(run)->parent = cancel;
    return import_run(origin, relay->store, plain, run, error);
}

static bool remove_changes(const Relay *relay, const Manifest *manifest, json_t *names,
                           const Cancel *cancel, GError **error)
{
    g_autofree char *id = run_id_new();
    FormatOptions options = {.compression = json_get_string(manifest->json, "compression", NULL),
                             .types = json_get_string(manifest->json, "types", NULL),
                             .text = manifest->text};
    PublicationSpec spec = {
        .target = relay->directory,
        .mode = MODE_APPEND,
        .run_id = id,
        .format = format_named(manifest->format, error),
        .options = &options,
        .schema = manifest->columns,
        .source = json_object_get(manifest->json, "source"),
        .snapshot = json_object_get(manifest->json, "snapshot"),
    };
    g_autoptr(Publication) publication =
        spec.format ? publication_begin(relay->store, &spec, cancel, error) : NULL;

    if (!publication)
        return false;
    publication_revise(publication, manifest, json_object_get(manifest->json, "incremental"),
                       names);
    return publications_commit(&publication, 1, error);
}

static bool deliver(Outlet *outlet, const Cancel *cancel, GError **error)
{
    const Relay *relay = (Relay *)outlet;
    g_autoptr(Manifest) manifest = NULL;
    g_autoptr(json_t) names = json_array();
    size_t index;
    json_t *file;

    if (!store_recover(relay->store, relay->directory, NULL, error) ||
        !manifest_read(relay->store, relay->directory, &manifest, error))
        return false;
    json_array_foreach (manifest ? manifest->files : NULL, index, file)
        if (!name_is_hidden(json_get_string(file, "name", "")))
            json_array_append(names, json_object_get(file, "name"));
    /* Removing the changes leaves a file with no rows in their place. */
    return json_array_size(names) == 0 || manifest->rows == 0 ||
           (send_changes(relay, json_object_get(manifest->json, "incremental"), cancel, error) &&
            remove_changes(relay, manifest, names, cancel, error));
}

static void relay_free(Outlet *outlet)
{
    Relay *relay = (Relay *)outlet;

    g_free(outlet->name);
    json_decref(relay->request);
    hbase_family_close(relay->family);
    g_free(relay->directory);
    g_free(relay);
}

/* A method that sees deletes keeps a mirror. Rows that are there before it starts may be another
 * mirror's, or stale ones of its own table that it would never remove. */
static bool check_ownership(const Relay *relay, GError **error)
{
    const SyncMethod *method =
        sync_request_method(json_object_get(relay->request, "incremental"), NULL);
    g_autoptr(Manifest) manifest = NULL;

    if (!method->sees_deletes)
        return true;
    return store_recover(relay->store, relay->directory, NULL, error) &&
           manifest_read(relay->store, relay->directory, &manifest, error) &&
           (manifest ||
            fail(
                error, LADLE_ERROR_CONFLICT,
                "%s has rows, and no position in %s to refresh from. Choose another family, or "
                "run it once with \"mode\":\"replace\", which removes what the table does not have",
                relay->base.name, relay->directory));
}

static json_t *trail_request(const Relay *relay, bool afresh)
{
    json_t *plain = hbase_plain_request(relay->request, relay->directory);
    json_t *incremental = json_object_get(plain, "incremental");

    json_object_set_new(plain, "mode", json_string(afresh ? "replace" : "append"));
    json_object_set_new(incremental, "merge", json_string(MERGE_ELSEWHERE));
    /* So that whichever run delivers these rows removes the others. */
    if (import_request_mode(relay->request) == MODE_REPLACE)
        json_object_set_new(incremental, REPLACES_ELSEWHERE, json_true());
    json_object_set(incremental, "key",
                    json_object_get(json_object_get(relay->request, "hbase"), "row_key"));
    return plain;
}

Origin *hbase_relay_open(const Resources *resources, const json_t *request, HbaseFamily *family,
                         bool empty, bool dry, const Cancel *cancel, GError **error)
{
    Relay *relay = g_new(Relay, 1);

    *relay = (Relay){
        .base = {hbase_outlet_name(family), .finish = deliver, .free = relay_free},
        .resources = resources,
        .request = json_deep_copy(request),
        .family = family,
        .store = resources_store(resources, json_get_string(request, "store", NULL), NULL),
        .directory = hbase_position_directory(request, family),
    };

    /* A position vouches for nothing once the family has been dropped or emptied. */
    bool afresh = empty || import_request_mode(request) != MODE_APPEND;
    g_autoptr(json_t) plain = trail_request(relay, afresh);
    bool ready =
        afresh || (check_ownership(relay, error) && (dry || deliver(&relay->base, cancel, error)));
    Origin *origin = ready ? database_origin_open(resources, plain, cancel, error) : NULL;
    if (origin)
        ((ImportTable *)origin->tables->pdata[0])->outlet = &relay->base;
    else
        relay_free(&relay->base);
    return origin;
}
