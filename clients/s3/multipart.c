#include "clients/s3/multipart.h"

#include "clients/s3/xml.h"

/* Stays with the object, and so tells which upload it came from. */
#define TOKEN_HEADER "x-amz-meta-ladle-upload"

typedef struct {
    S3 *s3;
    json_t *uploads;
    const Cancel *cancel;
} Beginning;

static const char *field(const json_t *upload, const char *name)
{
    return json_get_string(upload, name, "");
}

json_t *multipart_new(const char *path)
{
    g_autofree char *token = g_uuid_string_random();

    /* "strays" says that the path may have uploads of ours whose ids we never heard. */
    return json_pack("{s:s, s:s, s:[], s:b}", "path", path, "token", token, "parts", "strays",
                     true);
}

char *multipart_note_path(const Attempt *attempt, const char *note)
{
    return g_strjoin("/", attempt->directory, NOTES, note, NULL);
}

bool multipart_write_note(Attempt *attempt, const char *note, json_t *uploads, GError **error)
{
    g_autofree char *path = multipart_note_path(attempt, note);
    g_autoptr(json_t) value = json_pack("{s:O}", "uploads", uploads);

    return s3_put_json(s3_of(attempt), path, value, NULL, error);
}

/* Differs after each write, even of the same bytes; "" if there is no object. */
static char *occupant_of(S3 *s3, const json_t *upload, GError **error)
{
    static const char *const marks[] = {"ETag", "Last-Modified", TOKEN_HEADER};
    g_autoptr(GError) cause = NULL;
    g_autoptr(HttpExchange) head = s3_head(s3, field(upload, "path"), &cause);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);

    if (!head)
        return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error) ? g_strdup("") : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        g_checksum_update(digest, (const guchar *)(http_header(head, marks[i]) ?: ""), -1);
    return g_strdup(g_checksum_get_string(digest));
}

bool multipart_note_occupant(S3 *s3, json_t *upload, GError **error)
{
    g_autofree char *occupant = occupant_of(s3, upload, error);

    return occupant && json_object_set_new(upload, "occupant", json_string(occupant)) == 0;
}

bool multipart_check_occupant(S3 *s3, const json_t *upload, GError **error)
{
    g_autofree char *occupant = occupant_of(s3, upload, error);

    return occupant &&
           (g_str_equal(occupant, field(upload, "occupant")) ||
            fail(error, LADLE_ERROR_CONFLICT,
                 "another run or program changed %s while this run uploaded it, and S3 would keep "
                 "that change; nothing was published, so run it again",
                 field(upload, "path")));
}

static bool begin_one(void *context, size_t index, GError **error)
{
    const Beginning *beginning = context;
    json_t *upload = json_array_get(beginning->uploads, index);
    S3Call call = {"write",
                   "POST",
                   field(upload, "path"),
                   {"uploads", ""},
                   {TOKEN_HEADER, field(upload, "token")},
                   .cancel = beginning->cancel};
    g_autoptr(json_t) reply = s3_call(beginning->s3, &call, error);

    if (!reply)
        return false;
    if (!*field(reply, "UploadId"))
        return fail(error, LADLE_ERROR_FAILED, "cannot write %s: the server gives no upload id",
                    call.path);
    json_object_set(upload, "id", json_object_get(reply, "UploadId"));
    if (!call.repeated)
        json_object_del(upload, "strays");
    return true;
}

bool multipart_begin(Attempt *attempt, const char *note, json_t *uploads, const Cancel *cancel,
                     GError **error)
{
    Beginning beginning = {s3_of(attempt), uploads, cancel};

    return json_array_size(uploads) == 0 ||
           (multipart_write_note(attempt, note, uploads, error) &&
            attempt_try(attempt, json_array_size(uploads), begin_one, &beginning, error) &&
            multipart_write_note(attempt, note, uploads, error));
}

static json_t *put_part(S3 *s3, const json_t *upload, size_t number, S3Call call, GError **error)
{
    g_autofree char *part = g_strdup_printf("%zu", number);
    const char *parameters[] = {"partNumber", part, "uploadId", field(upload, "id")};

    call.path = field(upload, "path");
    memcpy((void *)call.parameters, (const void *)parameters, sizeof parameters);

    g_autoptr(json_t) reply = s3_call(s3, &call, error);
    if (reply && !*field(reply, "ETag"))
        return fail_null(error, LADLE_ERROR_FAILED, "cannot write %s: the server gives no ETag",
                         call.path);
    return json_incref(json_object_get(reply, "ETag"));
}

json_t *multipart_send(S3 *s3, const json_t *upload, size_t number, const void *data, size_t size,
                       const Cancel *cancel, GError **error)
{
    return put_part(s3, upload, number,
                    (S3Call){"write", "PUT", .body = data, .body_size = size, .cancel = cancel},
                    error);
}

json_t *multipart_copy(S3 *s3, const json_t *upload, size_t number, const char *source,
                       int64_t offset, int64_t length, const Cancel *cancel, GError **error)
{
    g_autofree char *key = s3_key(s3, source);
    g_autofree char *escaped = g_uri_escape_string(key, "/", FALSE);
    g_autofree char *from = g_strconcat("/", s3->site.bucket, "/", escaped, NULL);
    g_autofree char *range = g_strdup_printf("bytes=%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT, offset,
                                             offset + length - 1);

    return put_part(s3, upload, number,
                    (S3Call){"write", "PUT",
                             .headers = {"x-amz-copy-source", from, "x-amz-copy-source-range",
                                         length ? range : NULL},
                             .cancel = cancel},
                    error);
}

bool multipart_measure(S3 *s3, const json_t *upload, size_t *parts, int64_t *bytes, GError **error)
{
    int64_t last = 0;
    const json_t *part;
    size_t index;

    *parts = 0;
    *bytes = 0;
    for (bool more = true; more;) {
        g_autofree char *marker = last ? g_strdup_printf("%" G_GINT64_FORMAT, last) : NULL;
        S3Call call = {
            "check", "GET", field(upload, "path"),
            .parameters = {"uploadId", field(upload, "id"), "part-number-marker", marker}};
        g_autoptr(json_t) page = s3_call(s3, &call, error);
        int64_t before = last;

        if (!page)
            return false;
        json_array_foreach (json_object_get(page, "Part"), index, part) {
            /* Of a part that was sent twice, SeaweedFS lists both. */
            if (s3_xml_number(part, "PartNumber") <= last)
                continue;
            last = s3_xml_number(part, "PartNumber");
            *parts += 1;
            *bytes += s3_xml_number(part, "Size");
        }
        more = s3_xml_is_truncated(page) && last > before;
    }
    return true;
}

static GString *list_of_parts(const json_t *upload)
{
    GString *xml =
        g_string_new("<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    const json_t *etag;
    size_t index;

    json_array_foreach (json_object_get(upload, "parts"), index, etag) {
        g_autofree char *escaped = g_markup_escape_text(json_string_value(etag) ?: "", -1);

        g_string_append_printf(xml, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>",
                               index + 1, escaped);
    }
    return g_string_append(xml, "</CompleteMultipartUpload>");
}

bool multipart_check_effect(S3 *s3, const json_t *upload, GError **error)
{
    g_autoptr(HttpExchange) head = s3_head(s3, field(upload, "path"), error);

    return head && (g_strcmp0(http_header(head, TOKEN_HEADER), field(upload, "token")) == 0 ||
                    fail(error, LADLE_ERROR_NOT_FOUND, "%s is another's", field(upload, "path")));
}

bool multipart_complete(S3 *s3, const json_t *upload, const char *condition, GError **error)
{
    g_autoptr(GString) parts = list_of_parts(upload);
    S3Call call = {"write",
                   "POST",
                   field(upload, "path"),
                   {"uploadId", field(upload, "id")},
                   .body = parts->str,
                   .body_size = parts->len};
    g_autoptr(GError) cause = NULL;
    g_autoptr(GError) unseen = NULL;
    g_autoptr(json_t) reply = s3_call_if(s3, &call, condition, &cause);

    if (reply || multipart_check_effect(s3, upload, &unseen))
        return true;
    if (error_forgive(&unseen, LADLE_ERROR_NOT_FOUND, error))
        g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool abort_by_id(S3 *s3, const json_t *upload, GError **error)
{
    S3Call call = {"abort the upload of", "DELETE", field(upload, "path"),
                   .parameters = {"uploadId", field(upload, "id")}};
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) reply = s3_call(s3, &call, &cause);

    return reply || error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
}

static bool may_name(const json_t *note, const json_t *stray)
{
    const json_t *upload;
    size_t index;

    json_array_foreach (json_object_get(note, "uploads"), index, upload)
        if (g_str_equal(field(upload, "path"), field(stray, "path")) &&
            (!*field(upload, "id") || g_str_equal(field(upload, "id"), field(stray, "id"))))
            return true;
    return false;
}

/* Another staging's upload may get its parts, and be committed, while an abort is on its way. Its
 * note was there before it began. */
static bool abort_unless_anothers(Attempt *attempt, const json_t *stray, GError **error)
{
    g_autoptr(json_t) objects = s3_walk(s3_of(attempt), attempt->control, error);
    const char *name;
    json_t *item;

    json_object_foreach (objects, name, item) {
        g_autofree char *path = g_strconcat(attempt->control, "/", name, NULL);
        g_autofree char *etag = NULL;
        g_autoptr(json_t) note = NULL;

        if (!strstr(name, "/" NOTES "/") || g_str_has_prefix(path, attempt->directory))
            continue;
        if (!s3_get_json(s3_of(attempt), path, &note, &etag, error))
            return false;
        if (may_name(note, stray))
            return true;
    }
    return objects && abort_by_id(s3_of(attempt), stray, error);
}

/* An upload whose id we never heard has no parts. */
static bool abort_strays(Attempt *attempt, const char *path, GError **error)
{
    S3 *s3 = s3_of(attempt);
    g_autofree char *key = s3_key(s3, path);
    S3Call call = {
        "list the uploads of", "GET", path, {"uploads", "", "prefix", key}, .on_bucket = true};
    g_autoptr(json_t) page = s3_call(s3, &call, error);
    const json_t *entry;
    size_t index, parts;
    int64_t bytes;

    json_array_foreach (json_object_get(page, "Upload"), index, entry) {
        g_autoptr(json_t) stray =
            json_pack("{s:s, s:s}", "path", path, "id", field(entry, "UploadId"));
        g_autoptr(GError) cause = NULL;

        if (!g_str_equal(field(entry, "Key"), key))
            continue;
        if (multipart_measure(s3, stray, &parts, &bytes, &cause)
                ? parts == 0 && !abort_unless_anothers(attempt, stray, error)
                : !error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error))
            return false;
    }
    return page != NULL;
}

bool multipart_abort(Attempt *attempt, const json_t *upload, GError **error)
{
    return (!*field(upload, "id") || abort_by_id(s3_of(attempt), upload, error)) &&
           (!json_get_boolean(upload, "strays", false) ||
            abort_strays(attempt, field(upload, "path"), error));
}
