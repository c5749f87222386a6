/* Looking after the database. */
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/print.h"
#include "server/refresh/pass.h"
#include "server/upkeep/backup.h"
#include "server/upkeep/retention.h"
#include "server/upkeep/verify.h"

static void print_problem(const char *run, const char *host, const char *problem) {
    print_line("run %s of %s: %s", run, host, problem);
}

bool command_verify(const Settings *settings, Error *error) {
    Store *store = database_open(settings, error);
    Verification found = {.report = print_problem, .is_interrupted = database_is_interrupted};
    if (!store || !verify_all(store, &found, error))
        return false;
    print_line(
        "Checked %zu signed run%s: %zu problem%s. Without bytes to check: %zu imported, %zu past retention.",
        found.checked, text_plural(found.checked), found.problems, text_plural(found.problems),
        found.imported, found.dropped);
    return found.problems == 0 ||
           fail(error, "what is stored is not what was signed; restore a backup, or 'exclude' those runs");
}

bool command_prune(const Settings *settings, Error *error) {
    Retention retention;
    Dropped dropped;
    Actor actor = actor_of_command();
    if (!retention_read(&retention, settings, error))
        return false;
    if (retention.results_s + retention.samples_s == 0)
        return fail_invalid(error, "'prune' needs --keep-results or --keep-samples");
    if (!(retention.store = database_open(settings, error)) ||
        !retention_apply(&retention, &actor, &dropped, error) || !pass_run(retention.store, PASS_NEWS, error))
        return false;
    print_line("Dropped %zu month%s of results, and the samples of %zu other run%s.", dropped.months,
               text_plural(dropped.months), dropped.originals, text_plural(dropped.originals));
    return true;
}

bool command_distribute(const Settings *settings, Error *error) {
    Store *store = database_open(settings, error);
    if (!store || !store_distribute(store, error))
        return false;
    print_line("The runs and their results are distributed by host.");
    return true;
}

static bool find_source(const Settings *settings, BackupSource *source, Error *error) {
    const Database *database = database_reach(settings, error);
    if (!database)
        return false;
    const Cluster *cluster = database->cluster;
    *source = (BackupSource){database->conninfo,
                             cluster ? cluster_bin(cluster) : settings_get(settings, "postgres-bin"),
                             cluster ? cluster_folder_fd(cluster) : -1};
    return true;
}

bool command_backup(const Settings *settings, Error *error) {
    const char *path = settings->operands.items[0];
    BackupSource source;
    if (!find_source(settings, &source, error) || !backup_write(&source, path, error))
        return false;
    print_line("Wrote %s.", path);
    return true;
}

bool command_restore(const Settings *settings, Error *error) {
    const char *path = settings->operands.items[0];
    BackupSource target;
    if (!find_source(settings, &target, error) || !backup_restore(&target, path, error))
        return false;
    Store *store = database_open(settings, error);
    if (!store || !store_execute(store, "update_statistics", NO_PARAMETERS, error))
        return false;
    print_line("Restored %s. 'clfleet-server verify' checks its signatures.", path);
    return true;
}
