/* How a publication changes its target: the names of its files, what goes, and the manifest. */
#pragma once

#include <pthread.h>

#include "engine/publish/publish.h"

struct Publication {
    Store *store;
    PublicationSpec spec;
    const Cancel *cancel;
    pthread_mutex_t mutex; /* guards the next two */
    Staging *staging;      /* NULL until it is needed */
    json_t *added;
    json_t *files;       /* the same, as the manifest lists them */
    bool names_in_doubt; /* some may have to be avoided: see removed.h */
    const Manifest *base;
    json_t *incremental, *removed; /* NULL unless it is a refresh */
};

char *change_part_name(const PublicationSpec *spec, uint64_t number);

/* As publication_check_base, given the target's manifest or NULL. */
bool change_check_base(const Publication *publication, const Manifest *now, GError **error);

/* A ChangePlanner, whose context is the list of publications. */
json_t *change_plan(void *context, size_t index, GError **error);
