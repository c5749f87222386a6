#include "server/alerts/mail.h"

#include <curl/curl.h>
#include <sodium.h>
#include <string.h>
#include <time.h>

#define MOST_LISTED 200
#define MOST_ADDRESS_BYTES 254
#define MOST_SUBJECT_BYTES 200
#define WORD_BYTES 36 /* with the rest of a character, an encoded word then fits a line of 76 */

bool mail_is_address(const char *text) {
    const char *at = strchr(text, '@');
    for (const char *c = text; *c; c++)
        if (*c <= ' ' || *c > '~' || strchr("<>()[],;:\\\"", *c))
            return false;
    return at && at > text && at[1] && !strchr(at + 1, '@') && strlen(text) <= MOST_ADDRESS_BYTES;
}

static bool is_server(const char *url) {
    CURLU *parts = allocated(curl_url());
    bool ok = (strncasecmp(url, "smtp://", 7) == 0 || strncasecmp(url, "smtps://", 8) == 0) &&
              curl_url_set(parts, CURLUPART_URL, url, CURLU_DISALLOW_USER) == CURLUE_OK;
    curl_url_cleanup(parts);
    return ok;
}

bool mail_read_settings(Mailer *mailer, const Settings *settings, Error *error) {
    *mailer = (Mailer){settings_get(settings, "smtp-server"),  settings_get(settings, "email-from"),
                       settings_get(settings, "smtp-user"),    settings_get(settings, "smtp-password"),
                       settings_get(settings, "smtp-ca-file"), settings_is_on(settings, "smtp-plain")};
    if (!mailer->server || !is_server(mailer->server))
        return fail_invalid(
            error,
            "e-mail needs 'smtp-server', such as smtp://mail.example.org:587 or smtps://mail.example.org; "
            "a user goes into 'smtp-user'");
    if (!mailer->from || !mail_is_address(mailer->from))
        return fail_invalid(error, "e-mail needs 'email-from', a bare address such as clfleet@example.org");
    if (!mailer->user != !mailer->password)
        return fail_invalid(error, "'smtp-user' and 'smtp-password' go together");
    return !mailer->is_plain || !mailer->user ||
           fail_invalid(error, "'smtp-plain' would send 'smtp-password' in the clear");
}

/* The length of the start of `text` that has about so many bytes, and whole characters. */
static size_t whole_characters(const char *text, size_t bytes) {
    size_t length = strnlen(text, bytes);
    while ((text[length] & 0xc0) == 0x80)
        length++;
    return length;
}

/* libcurl encodes no header. These are RFC 2047's encoded words, so a host's name can neither end the header
 * nor pass for one. */
static char *subject_header(const Line *heading) {
    AUTO_FREE char *subject =
        text_format("%s%s%s", text_starts_with(heading->lead, "clfleet") ? "" : "clfleet: ", heading->lead,
                    heading->phrase);
    subject[whole_characters(subject, MOST_SUBJECT_BYTES)] = '\0';
    Buffer header = {0};
    buffer_append_text(&header, "Subject:");
    for (const char *rest = subject; *rest; rest += whole_characters(rest, WORD_BYTES)) {
        char word[sodium_base64_ENCODED_LEN(WORD_BYTES + 3, sodium_base64_VARIANT_ORIGINAL)];
        sodium_bin2base64(word, sizeof word, (const unsigned char *)rest, whole_characters(rest, WORD_BYTES),
                          sodium_base64_VARIANT_ORIGINAL);
        buffer_format(&header, "%s =?UTF-8?B?%s?=", rest == subject ? "" : "\r\n", word);
    }
    return header.data;
}

static struct curl_slist *headers_of(const Mailer *mailer, const char *to, const char *id,
                                     const Line *heading) {
    char date[64];
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S +0000",
             gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    char *lines[] = {
        text_format("Date: %s", date), text_format("From: clfleet <%s>", mailer->from),
        text_format("To: %s", to),     text_format("Message-ID: <%s%s>", id, strchr(mailer->from, '@')),
        subject_header(heading),       text_copy("Auto-Submitted: auto-generated")};
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        headers = allocated(curl_slist_append(headers, lines[i]));
        free(lines[i]);
    }
    return headers;
}

static curl_mime *body_of(CURL *curl, const Lines *lines) {
    AUTO(Buffer) text = {0};
    for (const Line *line = lines->items; line < lines->items + lines->count; line++) {
        buffer_format(&text, "%s%s", line->lead, line->phrase);
        if (line->link || line->is_id)
            buffer_format(&text, line->link ? "\r\n%s" : " (%s)", line->link ? line->link : line->label);
        buffer_append_text(&text, "\r\n\r\n");
    }
    curl_mime *body = allocated(curl_mime_init(curl));
    curl_mimepart *part = allocated(curl_mime_addpart(body));
    curl_mime_data(part, text.data, text.size);
    curl_mime_type(part, "text/plain; charset=utf-8");
    curl_mime_encoder(part, "quoted-printable");
    return body;
}

bool mail_send(const Mailer *mailer, const char *to, const Message *message, const char *public_url,
               long timeout_s, Error *error) {
    AUTO(Lines) lines = message_as_lines(message, public_url, MOST_LISTED);
    char detail[CURL_ERROR_SIZE] = "";
    CURL *curl = allocated(curl_easy_init());
    struct curl_slist *recipients = allocated(curl_slist_append(NULL, to)),
                      *headers = headers_of(mailer, to, message->id, lines.items);
    curl_mime *body = body_of(curl, &lines);
    curl_easy_setopt(curl, CURLOPT_URL, mailer->server);
    curl_easy_setopt(curl, CURLOPT_USE_SSL, (long)(mailer->is_plain ? CURLUSESSL_NONE : CURLUSESSL_ALL));
    curl_easy_setopt(curl, CURLOPT_USERNAME, mailer->user);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, mailer->password);
    curl_easy_setopt(curl, CURLOPT_MAIL_FROM, mailer->from);
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_MIMEPOST, body);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, timeout_s);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    if (mailer->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, mailer->ca_file);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_cleanup(curl);
    curl_mime_free(body);
    curl_slist_free_all(headers);
    curl_slist_free_all(recipients);
    return code == CURLE_OK ||
           fail(error, "%s%s", *detail ? detail : curl_easy_strerror(code),
                code == CURLE_USE_SSL_FAILED             ? " A relay without TLS needs 'smtp-plain'"
                : code == CURLE_PEER_FAILED_VERIFICATION ? "; a private CA needs 'smtp-ca-file'"
                                                         : "");
}
