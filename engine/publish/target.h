/* What is in a target now, and whether a publication may change it. */
#pragma once

#include "engine/publish/publish.h"

typedef struct {
    bool exists;
    Manifest *manifest; /* or NULL */
    /* For the modes that keep files: those there, as a manifest lists them; otherwise empty. */
    json_t *files;
} TargetState;

void target_state_clear(TargetState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TargetState, target_state_clear)

/* Fills a zeroed state, and refuses what the spec's mode or schema does not allow. */
bool target_inspect(Store *store, const PublicationSpec *spec, TargetState *state, GError **error);

/* Refuses files that could not join those of this manifest. */
bool target_check_like_manifest(const PublicationSpec *spec, const Manifest *manifest,
                                GError **error);

/* Refuses a target within a table's directory. Costs one look for each directory above it. */
bool target_check_outside_tables(Store *store, const char *target, GError **error);

/* Refuses to `action` ("replace", "delete") the store's root or a directory that holds other
 * tables. Unless `manifest` is NULL, it gets the directory's, if that has a sound one. */
bool target_check_disposable(Store *store, const char *directory, Manifest **manifest,
                             const char *action, GError **error);
