#include "engine/hbase/origin.h"

#include "engine/dataset/dataset.h"
#include "engine/hbase/outlet.h"
#include "engine/hbase/relay.h"
#include "engine/sync/request.h"

json_t *hbase_plain_request(const json_t *request, const char *directory)
{
    json_t *plain = json_deep_copy(request);

    json_object_del(plain, "hbase");
    json_object_del(plain, "warehouse_dir");
    json_object_update_missing_new(plain, json_pack("{s:s, s:s, s:s}", "target_dir", directory,
                                                    "format", "csv", "types", "native"));
    return plain;
}

/* The row key of files is by default the primary key that their manifest records. */
static void default_row_key(json_t *request, const Schema *recorded)
{
    g_autoptr(GArray) key = recorded ? sync_request_key(NULL, recorded, NULL, NULL) : NULL;
    json_t *options = json_object_get(request, "hbase");

    if (!key || key->len == 0 || json_object_get(options, "row_key"))
        return;

    json_t *names = json_array();
    for (guint i = 0; i < key->len; i++)
        json_array_append_new(names,
                              json_string(recorded->fields[g_array_index(key, size_t, i)].name));
    json_object_set_new(options, "row_key", names);
}

Origin *hbase_origin_open(const Resources *resources, const json_t *request, bool dry,
                          const Cancel *cancel, GError **error)
{
    g_autoptr(HbaseFamily) family = hbase_request_open(resources, request, cancel, error);
    bool empty;

    if (!family || !hbase_prepare_family(request, family, true, &empty, cancel, error))
        return NULL;
    if (json_object_get(request, "incremental"))
        return hbase_relay_open(resources, request, g_steal_pointer(&family), empty, dry, cancel,
                                error);

    g_autoptr(json_t) plain = hbase_plain_request(request, "hbase");
    bool of_files = json_object_get(request, "source");
    Origin *origin =
        (of_files ? files_origin_open : database_origin_open)(resources, plain, cancel, error);
    if (!origin)
        return NULL;

    g_autoptr(json_t) keyed = json_deep_copy(request);
    if (of_files)
        default_row_key(keyed, files_origin_dataset(origin)->written);
    ((ImportTable *)origin->tables->pdata[0])->outlet = hbase_outlet_new(
        keyed, g_steal_pointer(&family),
        resources_store(resources, json_get_string(request, "store", NULL), NULL), NULL);
    return origin;
}
