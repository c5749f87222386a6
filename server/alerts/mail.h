/* A message as plain-text e-mail, through an SMTP server. */
#pragma once

#include "common/cli/settings.h"
#include "server/alerts/message.h"

/* Its texts are the settings'. All but the first two may be NULL. */
typedef struct {
    const char *server, *from, *user, *password, *ca_file;
    bool is_plain; /* without TLS */
} Mailer;

bool mail_read_settings(Mailer *mailer, const Settings *settings, Error *error);

/* A bare one, such as ops@example.org. */
bool mail_is_address(const char *text);

/* The error says only why not. */
bool mail_send(const Mailer *mailer, const char *to, const Message *message, const char *public_url,
               long timeout_s, Error *error);
