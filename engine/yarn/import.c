#include "engine/yarn/import.h"

#include "engine/yarn/mapper.h"

/* What the tasks of one table have in common. */
static json_t *describe_table(const ImportTask *task, size_t mappers)
{
    const ImportTable *table = task->table;
    json_t *request = json_copy(table->request);
    json_int_t rate = json_get_integer(request, "max_rows_per_second", 0);

    if (rate)
        json_object_set_new(request, "max_rows_per_second",
                            json_integer(MAX(rate / (json_int_t)mappers, 1)));
    return json_pack("{s:o, s:s, s:s, s:O, s:b, s:o, s:o, s:o}", "request", request, "name",
                     table->name, "label", table->label, "source", table->source, "shares_options",
                     table->shares_options, "selection", database_origin_share(task->origin, table),
                     "written", schema_to_json(table->written), "staging",
                     publication_describe(task->publication));
}

bool yarn_import_read(const ImportTask *tasks, size_t count, YarnJobSpec spec, json_t **files,
                      YarnJob **job, GError **error)
{
    g_autoptr(json_t) tables = json_object();
    g_autofree YarnTask *remote = g_new0(YarnTask, count);

    spec.kind = import_mapper.name;
    spec.shared = tables;
    spec.tasks = remote;
    spec.task_count = count;
    spec.settings = &tasks->origin->resources->yarn;
    spec.session = database_origin_session(tasks->origin);
    spec.mappers = yarn_reserve_mappers(spec.session, MIN(spec.mappers, count));
    spec.mailbox_target = tasks->table->target;
    for (size_t i = 0; i < count; i++) {
        const char *target = tasks[i].table->target;

        if (!json_object_get(tables, target))
            json_object_set_new(tables, target, describe_table(&tasks[i], spec.mappers));
        remote[i].report = tasks[i].report;
        remote[i].work = json_pack("{s:s, s:O, s:I}", "target", target, "range", tasks[i].range,
                                   "part", (json_int_t)tasks[i].part);
        run_table_advance(tasks[i].report, 0, 0);
    }

    bool ended = yarn_job_run(&spec, job, error);
    for (size_t i = 0; i < count; i++) {
        files[i] = remote[i].result;
        json_decref(remote[i].work);
    }
    return ended;
}

/* Gives an origin whose one table is planned as the coordinator's is. */
static Origin *join_table(const MapperTask *task, const json_t *described, GError **error)
{
    ImportTable *table = import_table_new(json_incref(json_object_get(described, "request")),
                                          json_get_string(described, "name", ""),
                                          json_get_string(described, "label", ""),
                                          json_incref(json_object_get(described, "source")), error);
    if (!table)
        return NULL;
    table->shares_options = json_get_boolean(described, "shares_options", false);
    table->ranges = json_pack("[O]", json_object_get(task->work, "range"));

    g_autoptr(Origin) origin = database_origin_join(
        task->resources, table, json_object_get(described, "selection"), task->cancel, error);
    if (!origin || !import_table_plan(table, task->resources->stores->pdata[0], error))
        return NULL;

    g_autoptr(json_t) written = schema_to_json(table->written);
    if (!json_equal(written, json_object_get(described, "written")))
        return fail_null(error, LADLE_ERROR_CONFLICT,
                         "a node sees other columns than the coordinator does; run it again");
    return g_steal_pointer(&origin);
}

static json_t *read_range(const MapperTask *task, GError **error)
{
    const json_t *described =
        json_object_get(task->shared, json_get_string(task->work, "target", ""));
    g_autoptr(Origin) origin = join_table(task, described, error);

    if (!origin)
        return NULL;

    const ImportTable *table = origin->tables->pdata[0];
    PublicationSpec spec = import_table_publication(table, run_id(task->run), NULL);
    g_autoptr(Publication) publication = publication_attach(
        task->resources->stores->pdata[0], &spec, json_object_get(described, "staging"), error);
    ImportTask work = {origin,
                       table,
                       json_array_get(table->ranges, 0),
                       publication,
                       task->report,
                       task->cancel,
                       .part = json_get_integer(task->work, "part", 0)};

    return publication ? import_task_run(&work, error) : NULL;
}

const MapperKind import_mapper = {"import", read_range, NULL};
