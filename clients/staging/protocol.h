/* Staging, commit and recovery, as all stores do them. A Protocol supplies the single steps.
 *
 *   .ladle-NAME/          beside the target NAME, while anyone works on it
 *     ATTEMPT/            one staging; its name tells its owner
 *       files/            the uploads
 *       intent            the steps that publish them
 *     claim               names the one staging that may publish the next generation
 *
 * A staging also has a heartbeat, and a mark that moves once, from "open": see commit.c. */
#pragma once

#include "core/crew.h"
#include "core/store_driver.h"

#define CLAIM "claim"
#define UPLOADS "files"
#define INTENT "intent"

#define MARK_OPEN "open"
#define MARK_PREPARED "prepared"
#define MARK_COMMITTED "committed"
#define MARK_REVOKED "revoked"

/* One attempt's staging, ours or another's. */
typedef struct {
    Staging staging;
    const struct Protocol *protocol;
    char *control;        /* the hidden directory beside the target */
    char *directory;      /* control/name */
    const Cancel *cancel; /* of our own */
    /* Once written or read: {"version","leader","members","steps"}. The leader and its members are
     * as staging_describe gives them, and only the leader lists the others. */
    json_t *intent;
    GHashTable *unsynced; /* what Protocol.prepare leaves to Protocol.sync; or NULL */
    size_t among;         /* how many attempts are being worked on, itself included */
    bool claimed;         /* perhaps */
    bool shared;          /* its mark may have moved, so that others may act on it */
    bool retired;
    bool attached; /* we only upload to it */
} Attempt;

typedef enum {
    MILESTONE_PREPARED,
    MILESTONE_DECIDED,
    MILESTONE_PUBLISHED
} Milestone;

/* Any process may take any step on any attempt, at once with others or again. One that was paused,
 * and wakes after others have finished or revoked the work, must no longer change the target. */
typedef struct Protocol {
    /* Makes the staging, marked "open". */
    bool (*open)(Attempt *attempt, GError **error);
    /* One heartbeat. It must not bring back a staging that is gone. */
    bool (*touch)(Store *store, const char *directory, GError **error);
    /* When the heartbeat was last seen, in milliseconds from 1970. LADLE_ERROR_NOT_FOUND. */
    bool (*last_seen)(Attempt *attempt, int64_t *milliseconds, GError **error);
    /* A FileInfo for each staging in `control`, modified when last seen. LADLE_ERROR_NOT_FOUND. */
    GPtrArray *(*survey)(Store *store, const char *target, const char *control, GError **error);

    /* Moves the mark from "open". Only one mark wins; the others get LADLE_ERROR_NOT_FOUND. */
    bool (*mark)(Attempt *attempt, const char *mark, GError **error);
    bool (*has_mark)(Attempt *attempt, const char *mark, bool *has, GError **error);

    /* Takes the target's claim, or fails with LADLE_ERROR_CONFLICT. Attempt.claimed tells
     * whether this is a second try. */
    bool (*claim)(Attempt *attempt, GError **error);
    /* The name of the attempt that holds the claim, or NULL. */
    bool (*holder)(Store *store, const char *control, char **name, GError **error);

    /* Readies a change (see ChangePlanner), fills in the intent's steps and stores the intent. */
    bool (*prepare)(Attempt *attempt, const json_t *change, GError **error);
    /* Whether a step that was read back stays within the staging and the target. */
    bool (*is_sound)(const json_t *step);
    bool (*carry_out)(Attempt *attempt, GError **error);
    /* May be NULL, if all is durable at once. The leader is the first. */
    bool (*sync)(Attempt *const *attempts, size_t count, Milestone reached, GError **error);

    /* Removes the staging and its claim. */
    bool (*retire)(Attempt *attempt, GError **error);
    /* May be NULL. Removes what is empty of a control directory that nobody has claimed. */
    void (*tidy)(Store *store, const char *control);
} Protocol;

/* The first member of the driver's own struct. */
typedef struct {
    Store store;
    const Protocol *protocol;
    struct Heartbeat *heartbeat;
} StagedStore;

/* For after store_init, and before the struct is freed. */
void staged_store_init(StagedStore *store, const Protocol *protocol, size_t concurrency);
void staged_store_clear(StagedStore *store);

/* As crew_try, for requests of one attempt that do not depend on each other. */
bool attempt_try(const Attempt *attempt, size_t jobs, CrewJob work, void *context, GError **error);

bool staged_recover(Store *store, const char *target, const char *dead_run, GError **error);
Staging *staged_open(Store *store, const char *target, const char *run_id, const Cancel *cancel,
                     GError **error);
Staging *staged_attach(Store *store, const char *target, const char *name);
void staged_close(Staging *staging);
char *staged_path(Staging *staging, const char *staged);
bool staged_commit(Store *store, Staging *const *stagings, size_t count, ChangePlanner planner,
                   void *context, GError **error);

/* The part of a StoreDriver that these supply. */
#define STAGED_PUBLISHING                                                                          \
    .recover = staged_recover, .stage = staged_open, .attach = staged_attach,                      \
    .unstage = staged_close, .path = staged_path, .commit = staged_commit
