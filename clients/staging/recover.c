/* Finishes decided commits, and removes the stagings that will never have one. */
#include "clients/staging/attempt.h"
#include "clients/staging/owner.h"
#include "core/log.h"

static bool carry_out(Attempt *attempt, void *context, GError **error)
{
    return attempt_read_intent(attempt, error) && attempt->protocol->carry_out(attempt, error);
}

static bool retire(Attempt *attempt, void *context, GError **error)
{
    return attempt_retire(attempt, error);
}

bool attempts_finish(Attempt *const *attempts, size_t count, GError **error)
{
    Attempt *leader = attempts[0];
    g_autoptr(GError) cause = NULL;

    if (!attempts_sync(attempts, count, MILESTONE_DECIDED, error) ||
        !attempts_each(attempts, count, carry_out, NULL, error) ||
        !attempts_sync(attempts, count, MILESTONE_PUBLISHED, error))
        return false;
    /* The leader holds the decision, so it goes last. */
    if (!attempts_each(attempts + 1, count - 1, retire, NULL, &cause) ||
        !attempt_retire(leader, &cause))
        log_event(LOG_WARNING, "%s is published, but its staging is left: %s",
                  leader->staging.target, cause->message);
    return true;
}

static bool finish_led_by(Attempt *leader, GError **error)
{
    g_autoptr(GPtrArray) group = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free);
    const json_t *member;
    size_t index;

    if (!attempt_read_intent(leader, error))
        return false;
    g_ptr_array_add(
        group, attempt_new(leader->staging.store, leader->staging.target, leader->staging.name));
    json_array_foreach (json_object_get(leader->intent, "members"), index, member)
        g_ptr_array_add(group, attempt_described(leader->staging.store, member));
    for (guint i = 0; i < group->len; i++)
        ((Attempt *)group->pdata[i])->shared = true;
    return attempts_finish((Attempt **)group->pdata, group->len, error) ||
           fail_within(error,
                       "cannot finish an earlier run's publishing of %s: ", leader->staging.target);
}

/* Tells whether the attempt has this mark. With `revoke`, the answer is final. */
static bool has_mark(Attempt *attempt, const char *mark, bool revoke, bool *has, GError **error)
{
    g_autoptr(GError) cause = NULL;

    *has = false;
    if (revoke && attempt_mark(attempt, MARK_REVOKED, &cause))
        return true;
    return (!cause || error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error)) &&
           attempt->protocol->has_mark(attempt, mark, has, error);
}

bool attempt_settle(Attempt *attempt, bool revoke, GError **error)
{
    g_autoptr(Attempt) leader = NULL;
    bool committed, prepared = false;

    if (!has_mark(attempt, MARK_COMMITTED, revoke, &committed, error) ||
        (!committed && !has_mark(attempt, MARK_PREPARED, false, &prepared, error)))
        return false;
    /* Whoever revoked it left it, as for a member's sake, and may have made it look alive. */
    if (!committed && !prepared && !revoke &&
        !has_mark(attempt, MARK_REVOKED, false, &revoke, error))
        return false;
    if (prepared) {
        g_autoptr(GError) cause = NULL;

        /* A power cut can leave a prepared intent torn, but only before the decision. */
        if (!attempt_read_intent(attempt, &cause) &&
            !error_forgive(&cause, LADLE_ERROR_DATA, error))
            return false;
        if (attempt->intent)
            leader = attempt_described(attempt->staging.store,
                                       json_object_get(attempt->intent, "leader"));
        if (leader && !has_mark(leader, MARK_COMMITTED, revoke, &committed, error))
            return false;
    }
    if (committed && !finish_led_by(leader ? leader : attempt, error))
        return false;
    return !(committed || revoke) || attempt_retire(attempt, error);
}

/* Removes a claim whose staging is gone, and the directories that are then empty. */
static void tidy(Store *store, const char *target, const char *control)
{
    const Protocol *protocol = ((StagedStore *)store)->protocol;
    g_autofree char *name = NULL;

    if (!protocol->holder(store, control, &name, NULL))
        return;
    if (name) {
        g_autoptr(Attempt) holder = attempt_new(store, target, name);
        g_autoptr(GError) cause = NULL;
        int64_t seen;

        if (!protocol->last_seen(holder, &seen, &cause) && error_is(cause, LADLE_ERROR_NOT_FOUND))
            attempt_retire(holder, NULL);
    } else if (protocol->tidy) {
        protocol->tidy(store, control);
    }
}

bool staged_recover(Store *store, const char *target, const char *dead_run, GError **error)
{
    const Protocol *protocol = ((StagedStore *)store)->protocol;
    g_autofree char *control = control_directory(target);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) entries = protocol->survey(store, target, control, &cause);

    if (!entries)
        return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
    for (guint i = 0; i < entries->len; i++) {
        const FileInfo *entry = entries->pdata[i];
        g_autoptr(Attempt) attempt = attempt_new(store, target, entry->name);

        if (!attempt_settle(attempt, owner_is_gone(entry, dead_run), error))
            return false;
    }
    tidy(store, target, control);
    return true;
}
