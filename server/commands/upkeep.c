/* Looking after the database, and trying the webhooks. */
#include "common/uuid.h"
#include "server/alerts/webhooks.h"
#include "server/analyser/pass.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/print.h"
#include "server/upkeep/backup.h"
#include "server/upkeep/retention.h"
#include "server/upkeep/verify.h"

static void print_problem(const char *run, const char *host, const char *problem) {
    print_line("run %s of %s: %s", run, host, problem);
}

static bool verify(Store *store, const Settings *settings, Error *error) {
    Verification found = {.report = print_problem, .is_interrupted = database_is_interrupted};
    (void)settings;
    if (!verify_all(store, &found, error))
        return false;
    print_line(
        "Checked %zu signed run%s: %zu problem%s. Without bytes to check: %zu imported, %zu past retention.",
        found.checked, text_plural(found.checked), found.problems, text_plural(found.problems),
        found.imported, found.dropped);
    return found.problems == 0 ||
           fail(error, "what is stored is not what was signed; restore a backup, or 'exclude' those runs");
}

bool command_verify(const Settings *settings, Error *error) {
    return database_use(settings, verify, error);
}

bool command_prune(const Settings *settings, Error *error) {
    Retention retention;
    Database database = {0};
    Dropped dropped;
    Actor actor = actor_of_command();
    bool ok = retention_read(&retention, settings, error) &&
              (retention.results_s + retention.samples_s > 0 ||
               fail_invalid(error, "'prune' needs --keep-results or --keep-samples")) &&
              database_open(settings, 1, &database, error);
    retention.store = database.store;
    ok = ok && retention_apply(&retention, &actor, &dropped, error) &&
         pass_run(database.store, PASS_NEWS, error);
    database_close(&database);
    if (ok)
        print_line("Dropped %zu month%s of results, and the samples of %zu other run%s.", dropped.months,
                   text_plural(dropped.months), dropped.originals, text_plural(dropped.originals));
    return ok;
}

static BackupSource source_of(const Database *database, const Settings *settings) {
    const Cluster *cluster = database->cluster;
    return (BackupSource){database->conninfo,
                          cluster ? cluster_bin(cluster) : settings_get(settings, "postgres-bin"),
                          cluster ? cluster_folder_fd(cluster) : -1};
}

bool command_backup(const Settings *settings, Error *error) {
    const char *path = settings->operands.items[0];
    Database database;
    bool ok = database_reach(settings, &database, error);
    BackupSource source = source_of(&database, settings);
    ok = ok && backup_write(&source, path, error);
    database_close(&database);
    if (ok)
        print_line("Wrote %s.", path);
    return ok;
}

bool command_restore(const Settings *settings, Error *error) {
    const char *path = settings->operands.items[0];
    Database database;
    bool ok = database_reach(settings, &database, error);
    BackupSource target = source_of(&database, settings);
    ok = ok && backup_restore(&target, path, error) &&
         (database.store = store_open(database.conninfo, 1, error)) &&
         store_execute(database.store, "update_statistics", (Parameters){0}, error);
    database_close(&database);
    if (ok)
        print_line("Restored %s. 'clfleet-server verify' checks its signatures.", path);
    return ok;
}

bool command_webhook_test(const Settings *settings, Error *error) {
    Webhooks webhooks = {0};
    json_t *no_alerts = json_array();
    size_t failures = 0;
    bool ok = webhooks_read(&webhooks, settings, error) &&
              (webhooks.count > 0 ||
               fail_invalid(error, "set 'webhook', 'slack-webhook' or 'mattermost-webhook' first"));
    for (size_t i = 0; ok && i < webhooks.count; i++) {
        if (webhook_send(&webhooks.items[i], uuid_random().text, no_alerts, &(double){0}, error)) {
            print_line("The %s took a test message.", webhooks.items[i].name);
        } else {
            print_line("Failed: %s", error->message);
            failures++;
        }
    }
    json_decref(no_alerts);
    webhooks_free(&webhooks);
    return ok &&
           (failures == 0 || fail(error, "%zu webhook%s did not take it", failures, text_plural(failures)));
}
