#include "clients/s3/s3.h"

#include "clients/s3/publishing.h"

#define TARGET_CONCURRENCY 32

static void s3_free(Store *store)
{
    S3 *s3 = (S3 *)store;

    staged_store_clear(&s3->staged);
    http_client_free(s3->http);
    site_clear(&s3->site);
    credentials_free(s3->credentials);
    g_free(s3->settings.profile);
    g_free(s3->settings.access_key_id);
    g_free(s3->settings.secret_access_key);
    g_free(s3->settings.session_token);
    g_free(s3->root);
    g_free(s3);
}

static const StoreDriver driver = {
    .free = s3_free,
    .stat = s3_stat,
    .list = s3_list,
    .read = s3_read,
    .read_all = s3_read_all,
    STAGED_PUBLISHING,
    .create = s3_create,
    .is_bound = s3_is_bound,
    .put = s3_put,
};

Store *s3_store_new(const StoreSettings *settings, GError **error)
{
    g_autoptr(GUri) url = g_uri_parse(settings->url, G_URI_FLAGS_NONE, NULL);
    const char *bucket = url ? g_uri_get_host(url) : NULL;
    const S3Settings *own = &settings->s3;
    g_auto(Site) site = {0};

    if (!bucket || !g_regex_match_simple("\\A[A-Za-z0-9][\\w.-]*\\z", bucket, G_REGEX_RAW, 0) ||
        g_uri_get_userinfo(url) || g_uri_get_port(url) >= 0 || g_uri_get_query(url) ||
        g_uri_get_fragment(url))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "its URL must look like s3://BUCKET/PATH, with no key, port or query; a "
                         "server other than AWS is named by the store's endpoint");

    g_autofree char *root = store_clean_path(g_uri_get_path(url), error);
    if (!root || !site_find(settings, bucket, &site, error))
        return NULL;

    S3 *s3 = g_new(S3, 1);
    *s3 = (S3){.http = http_client_new_with(&(HttpOptions){.ca_file = site.ca_file}),
               .root = g_steal_pointer(&root),
               .settings = {.profile = g_strdup(own->profile),
                            .access_key_id = g_strdup(own->access_key_id),
                            .secret_access_key = g_strdup(own->secret_access_key),
                            .session_token = g_strdup(own->session_token),
                            .single_writer = own->single_writer},
               .mutex = PTHREAD_MUTEX_INITIALIZER,
               .site = site,
               .condition_mutex = PTHREAD_MUTEX_INITIALIZER};
    site = (Site){0};
    store_init(&s3->staged.store, &driver, "s3", settings);
    s3->staged.store.deletes_late = true;
    staged_store_init(&s3->staged, &s3_protocol, TARGET_CONCURRENCY);
    return &s3->staged.store;
}
