#include "server/alerts/chats.h"

#include <string.h>

#define MOST_LISTED 10
#define MOST_PHRASE_BYTES 600 /* so that a digest fits a chat's limit, however it is escaped */
#define ZERO_WIDTH_SPACE "\u200b"

typedef enum {
    SLACK,
    MATTERMOST,
    TEAMS
} Chat;

/* Slack and Mattermost have no way to quote everything. An invisible space breaks up mentions (@channel),
 * links (http://, www.) and, in Slack, styles. A TextRun of Teams takes no markup, but it does expand
 * {{DATE(...)}}. */
static void append_character(Buffer *text, Chat chat, const char *start, const char *c) {
    const char *entity = chat == TEAMS ? NULL
                         : *c == '&'   ? "&amp;"
                         : *c == '<'   ? "&lt;"
                         : *c == '>'   ? "&gt;"
                                       : NULL;
    bool is_style = strchr("*_~`", *c);
    if (chat == MATTERMOST && (is_style || strchr("\\[]#|$", *c)))
        buffer_append_text(text, "\\");
    if (chat == SLACK && is_style)
        buffer_append_text(text, ZERO_WIDTH_SPACE);
    buffer_append(text, entity ? entity : c, entity ? strlen(entity) : 1);
    if (*c == '@' || (*c == ':' && c[1] != ' ') || (chat == SLACK && is_style) ||
        (chat == TEAMS && strchr("{<", *c)) ||
        (*c == '.' && c - start >= 3 && strncasecmp(c - 3, "www", 3) == 0))
        buffer_append_text(text, ZERO_WIDTH_SPACE);
}

/* All but the link. */
static void append_words(Buffer *text, Chat chat, const Line *line) {
    const char *c = line->phrase;
    buffer_append_text(text, line->lead);
    for (size_t end = text->size + MOST_PHRASE_BYTES; *c && (text->size < end || (*c & 0xc0) == 0x80); c++)
        append_character(text, chat, line->phrase, c);
    buffer_append_text(text, *c ? "\u2026" : "");
    if (!line->link && line->is_id)
        buffer_format(text, " (%s)", line->label);
}

static void append_link(Buffer *text, Chat chat, const char *link, const char *label) {
    size_t plain = strcspn(link, "&");
    if (chat == SLACK)
        buffer_format(text, " <%.*s%s%s|%s>", (int)plain, link, link[plain] ? "&amp;" : "",
                      link + plain + (link[plain] != '\0'), label);
    else
        buffer_format(text, " [%s](%s)", label, link);
}

static json_t *as_text(Chat chat, const Message *message, const char *public_url) {
    AUTO(Lines) lines = message_as_lines(message, public_url, MOST_LISTED);
    AUTO(Buffer) text = {0};
    for (size_t i = 0; i < lines.count; i++) {
        buffer_append_text(&text, i ? "\n" : "");
        append_words(&text, chat, &lines.items[i]);
        if (lines.items[i].link)
            append_link(&text, chat, lines.items[i].link, lines.items[i].label);
    }
    return json_string(text.data);
}

json_t *chats_for_slack(const Message *message, const char *public_url) {
    return json_pack("{so ss sb}", "text", as_text(SLACK, message, public_url), "parse", "none",
                     "unfurl_links", false);
}

json_t *chats_for_mattermost(const Message *message, const char *public_url) {
    return json_pack("{so}", "text", as_text(MATTERMOST, message, public_url));
}

static json_t *as_block(const Line *line, bool is_heading) {
    AUTO(Buffer) text = {0};
    append_words(&text, TEAMS, line);
    buffer_append_text(&text, line->link ? " " : "");
    json_t *runs = json_pack("[{ss ss ss}]", "type", "TextRun", "text", text.data, "weight",
                             is_heading ? "bolder" : "default");
    if (line->link)
        json_array_append_new(runs, json_pack("{ss ss s{ss ss}}", "type", "TextRun", "text", line->label,
                                              "selectAction", "type", "Action.OpenUrl", "url", line->link));
    return json_pack("{ss so}", "type", "RichTextBlock", "inlines", runs);
}

/* An Adaptive Card, as the webhook of a Teams workflow takes it. */
json_t *chats_for_teams(const Message *message, const char *public_url) {
    AUTO(Lines) lines = message_as_lines(message, public_url, MOST_LISTED);
    json_t *body = json_array();
    for (size_t i = 0; i < lines.count; i++)
        json_array_append_new(body, as_block(&lines.items[i], i == 0));
    return json_pack("{ss s[{ss sn s{ss ss so}}]}", "type", "message", "attachments", "contentType",
                     "application/vnd.microsoft.card.adaptive", "contentUrl", "content", "type",
                     "AdaptiveCard", "version", "1.2", "body", body);
}
