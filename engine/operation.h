/* A kind of run. The service and the command line drive every kind through this table. */
#pragma once

#include "core/options.h"
#include "engine/resources.h"
#include "engine/run.h"

typedef enum {
    RECOVERY_UNDONE, /* nothing was kept, and all is cleaned up: the run may start again */
    RECOVERY_DONE,   /* it had succeeded; the Run says what it did */
    RECOVERY_FAILED, /* see the error; after LADLE_ERROR_UNAVAILABLE it is worth asking again */
} Recovery;

typedef struct {
    const char *name; /* "import" */
    const Option *options;

    /* Refuses a request that is wrong in itself, contacting nothing. The others need it passed. */
    bool (*check)(const Resources *resources, json_t *request, GError **error);
    /* Quickly refuses what is sure to fail: a missing table, a target in the way. */
    bool (*preflight)(const Resources *resources, const json_t *request, GError **error);
    /* What execute would do, as plain JSON. Changes nothing. */
    json_t *(*plan)(const Resources *resources, const json_t *request, GError **error);
    /* Returns when the run has ended and cleaned up, with every table of it ended. */
    bool (*execute)(const Resources *resources, const json_t *request, Run *run, GError **error);
    /* Settles a run whose process died, given the last note that it recorded, or NULL. */
    Recovery (*recover)(const Resources *resources, const json_t *request, const json_t *note,
                        Run *run, GError **error);
} Operation;

extern const Operation import_operation;
extern const Operation export_operation;
extern const Operation verification_operation;
extern const Operation query_operation;

/* What runs of a kind are listed as, in routes and replies: "imports", "queries". */
static inline const char *operation_plural(const char *name)
{
    static const char *const plurals[][2] = {
        {"import", "imports"},
        {"export", "exports"},
        {"verification", "verifications"},
        {"query", "queries"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(plurals); i++)
        if (g_str_equal(name, plurals[i][0]))
            return plurals[i][1];
    return name;
}
