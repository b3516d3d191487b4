/* What the files of this folder share. */
#pragma once

#include "clients/staging/protocol.h"

#define INTENT_VERSION 1

char *control_directory(const char *target);

/* Contacts nothing. */
Attempt *attempt_new(Store *store, const char *target, const char *name);
/* The same, for the leader or a member that an intent names. */
Attempt *attempt_described(Store *store, const json_t *description);
void attempt_free(Attempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempt, attempt_free)

/* These call the protocol, and note the outcome in the attempt. */
bool attempt_mark(Attempt *attempt, const char *mark, GError **error);
bool attempt_retire(Attempt *attempt, GError **error);

/* Fills Attempt.intent, unless the staging is gone. */
bool attempt_read_intent(Attempt *attempt, GError **error);

/* Finishes the attempt's commit if that was decided. If not, `revoke` makes sure that it never
 * will be. A revoked staging is removed. Attempt.retired tells whether it is gone. */
bool attempt_settle(Attempt *attempt, bool revoke, GError **error);

/* Carries out the intents of a decided commit, whose leader is the first, and retires them. */
bool attempts_finish(Attempt *const *attempts, size_t count, GError **error);

bool attempts_sync(Attempt *const *attempts, size_t count, Milestone reached, GError **error);

/* Calls `function` on each of them, several at once, until one fails. */
typedef bool (*AttemptFunction)(Attempt *attempt, void *context, GError **error);
bool attempts_each(Attempt *const *attempts, size_t count, AttemptFunction function, void *context,
                   GError **error);
