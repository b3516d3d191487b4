#include "engine/publish/publish.h"

#include "core/crew.h"
#include "core/threads.h"
#include "engine/publish/change.h"
#include "engine/publish/removed.h"
#include "engine/publish/target.h"

static bool check_target(Store *store, const PublicationSpec *spec, TargetState *state,
                         GError **error)
{
    if (spec->found)
        return target_check_like_manifest(spec, spec->found, error);
    /* A target with a manifest passed the second check when it was made. */
    return target_inspect(store, spec, state, error) &&
           (state->manifest || target_check_outside_tables(store, spec->target, error));
}

bool publication_check(Store *store, const PublicationSpec *spec, GError **error)
{
    g_auto(TargetState) state = {0};

    return check_target(store, spec, &state, error);
}

static Publication *publication_new(Store *store, const PublicationSpec *spec, const Cancel *cancel)
{
    Publication *publication = g_new(Publication, 1);

    *publication = (Publication){.store = store,
                                 .spec = *spec,
                                 .cancel = cancel,
                                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .added = json_array(),
                                 .files = json_array()};
    return publication;
}

/* Opens it when it is first needed. */
static Staging *staging_of(Publication *publication, GError **error)
{
    const PublicationSpec *spec = &publication->spec;
    LOCK(&publication->mutex);

    if (!publication->staging)
        publication->staging =
            store_stage(publication->store, spec->target, spec->run_id, publication->cancel, error);
    return publication->staging;
}

Publication *publication_begin(Store *store, const PublicationSpec *spec, const Cancel *cancel,
                               GError **error)
{
    g_auto(TargetState) state = {0};

    if ((!spec->found && !store_recover(store, spec->target, NULL, error)) ||
        !check_target(store, spec, &state, error))
        return NULL;

    g_autoptr(Publication) publication = publication_new(store, spec, cancel);
    g_autoptr(json_t) lately = removed_lately(state.manifest);
    publication->names_in_doubt = json_object_size(lately) > 0;
    return spec->found || staging_of(publication, error) ? g_steal_pointer(&publication) : NULL;
}

json_t *publication_describe(const Publication *publication)
{
    json_t *description = staging_describe(publication->staging);

    json_object_set_new(description, "names_in_doubt", json_boolean(publication->names_in_doubt));
    return description;
}

Publication *publication_attach(Store *store, const PublicationSpec *spec,
                                const json_t *description, GError **error)
{
    g_autoptr(Publication) publication = publication_new(store, spec, NULL);

    publication->names_in_doubt = json_get_boolean(description, "names_in_doubt", false);
    publication->staging = store_attach(store, description, error);
    return publication->staging ? g_steal_pointer(&publication) : NULL;
}

void publication_free(Publication *publication)
{
    if (!publication)
        return;
    staging_free(publication->staging);
    json_decref(publication->added);
    json_decref(publication->files);
    json_decref(publication->incremental);
    json_decref(publication->removed);
    g_free(publication);
}

Upload *publication_upload(Publication *publication, const Cancel *cancel, GError **error)
{
    return publication_upload_part(publication, 0, cancel, error);
}

Upload *publication_upload_part(Publication *publication, size_t part, const Cancel *cancel,
                                GError **error)
{
    const PublicationSpec *spec = &publication->spec;
    /* In the other modes, the free numbers are known only once the target is claimed. */
    bool starts_empty = spec->mode == MODE_CREATE || spec->mode == MODE_REPLACE;
    g_autofree char *name =
        part && starts_empty && !spec->partitions && !spec->verify && !publication->names_in_doubt
            ? change_part_name(spec, part - 1)
            : NULL;
    Staging *staging = staging_of(publication, error);

    return staging ? staging_upload_to(staging, name, cancel, error) : NULL;
}

const PublicationSpec *publication_spec(const Publication *publication)
{
    return &publication->spec;
}

InputFile *publication_input(Publication *publication, const json_t *file, const Cancel *cancel)
{
    g_autofree char *path = staging_path(publication->staging, json_get_string(file, "staged", ""));

    return store_input(publication->store, path, json_get_integer(file, "bytes", 0), cancel);
}

void publication_add_files(Publication *publication, const json_t *files)
{
    g_autoptr(json_t) copy = json_deep_copy(files);
    LOCK(&publication->mutex);

    json_array_extend(publication->added, copy);
}

void publication_revise(Publication *publication, const Manifest *base, json_t *incremental,
                        json_t *removed)
{
    publication->base = base;
    publication->incremental = json_incref(incremental);
    publication->removed = json_incref(removed);
}

bool publication_check_base(const Publication *publication, GError **error)
{
    g_autoptr(Manifest) now = NULL;

    return manifest_read(publication->store, publication->spec.target, &now, error) &&
           change_check_base(publication, now, error);
}

const json_t *publication_files(const Publication *publication)
{
    return publication->files;
}

static bool open_staging(void *publications, size_t index, GError **error)
{
    return staging_of(((Publication **)publications)[index], error) != NULL;
}

bool publications_commit(Publication *const *publications, size_t count, GError **error)
{
    g_autofree Staging **stagings = g_new(Staging *, count);

    if (count == 0)
        return true;

    Store *store = publications[0]->store;
    if (!crew_try(count, store->concurrency, open_staging, (void *)publications, error))
        return false;
    for (size_t i = 0; i < count; i++)
        stagings[i] = publications[i]->staging;
    return store_commit(store, stagings, count, change_plan, (void *)publications, error);
}

json_t *publications_recover(Store *store, const char *run_id, const json_t *targets,
                             GError **error)
{
    g_autoptr(json_t) published = json_object();
    const json_t *item;
    size_t index;

    json_array_foreach (targets, index, item) {
        const char *target = json_string_value(item);
        g_autoptr(Manifest) manifest = NULL;
        g_autoptr(GError) cause = NULL;

        if (!store_recover(store, target, run_id, error) ||
            (!manifest_read(store, target, &manifest, &cause) &&
             !error_forgive(&cause, LADLE_ERROR_DATA, error)))
            return NULL;

        json_t *files = manifest ? manifest_files_of_run(manifest, run_id) : NULL;
        if (files)
            json_object_set_new(published, target, files);
    }
    return g_steal_pointer(&published);
}
