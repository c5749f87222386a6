#include "agent/parent/run/planning.h"

#include <fnmatch.h>

#include "agent/parent/run/burn_record.h"
#include "agent/worker/benchmarks/registry.h"
#include "common/cli/config_file.h"
#include "common/cli/ini_file.h"
#include "common/os/files.h"
#include "common/os/log.h"

#define MOST_BUFFER_MIB 8192 /* a word's index has 32 bits */

#define LEAST_TEMPERATURE_C 30
#define MOST_TEMPERATURE_C 120

static Texts read_globs(const Settings *settings) {
    Texts globs = {0};
    const char *list = NULL;
    for (size_t i = 0; (list = settings_get_nth(settings, "only", i)); i++)
        texts_add_items(&globs, list);
    return globs;
}

static const Job *find_namesake(const Plan *plan, const Job *job) {
    for (size_t i = 0; i < plan->count; i++)
        if (text_equal(plan->jobs[i].benchmark->metrics[0].name, job->benchmark->metrics[0].name))
            return &plan->jobs[i];
    return NULL;
}

static bool load_job(const char *path, Job *job, Error *error) {
    AUTO_FREE char *text = file_read_text(path, INI_MOST_BYTES, error);
    if (!text)
        return false;
    if (tool_is_described(text)) {
        job->tool = tool_job_load(path, text, error);
        job->benchmark = job->tool ? &job->tool->benchmark : NULL;
    } else {
        job->manifest = manifest_load(path, error);
        job->benchmark = job->manifest ? &job->manifest->benchmark : NULL;
    }
    return job->benchmark;
}

/* One that --benchmark names is wanted from the start, and stands in for a drop-in of its name. */
static bool add_manifest(Plan *plan, const char *path, bool is_named, Error *error) {
    Job job = {.wanted = is_named};
    if (!load_job(path, &job, error))
        return false;
    const Job *namesake = find_namesake(plan, &job);
    if (!namesake && plan->count < PLAN_MOST_JOBS) {
        plan_add(plan, job);
        return true;
    }
    job_free(&job);
    if (!namesake)
        return fail_invalid(error, "%s: a run has at most %d benchmarks", path, PLAN_MOST_JOBS);
    return (namesake->wanted && !is_named) ||
           fail_invalid(error, "%s and %s both make %s",
                        namesake->tool ? namesake->tool->tool->path : namesake->manifest->path, path,
                        namesake->benchmark->metrics[0].name);
}

static void note_broken(Plan *plan, const Error *error) {
    log_error("%s", error->message);
    if (!plan->broken_manifest)
        plan->broken_manifest = text_copy(error->message);
}

/* A broken file must not stop a fleet from measuring. */
static bool add_drop_ins(const Settings *settings, Plan *plan, Error *error) {
    const char *chosen = settings_get(settings, "benchmark-dir");
    AUTO_FREE char *folder = chosen ? text_copy(chosen) : config_file_find("benchmarks", ".d");
    AUTO(Texts) paths = {0};
    bool ok = !chosen || file_exists(chosen) ||
              fail_invalid(error, "'benchmark-dir': there is no folder %s", chosen);
    if (ok && folder && !folder_list(folder, ".ini", &paths, error))
        note_broken(plan, error);
    for (size_t i = 0; i < paths.count; i++) {
        if (!add_manifest(plan, paths.items[i], false, error))
            note_broken(plan, error);
    }
    return ok;
}

static bool gather(const Settings *settings, Plan *plan, Error *error) {
    const char *path = NULL;
    for (size_t i = 0; registry_get(i); i++)
        plan_add(plan, (Job){registry_get(i), .index = i});
    for (size_t i = 0; (path = settings_get_nth(settings, "benchmark", i)); i++)
        if (!add_manifest(plan, path, true, error))
            return false;
    return (settings_get(settings, "benchmark") && !settings_get(settings, "only")) ||
           add_drop_ins(settings, plan, error);
}

/* `is_usual` if nobody has named the metrics, so that the profile has a say. */
static bool want_matches(Plan *plan, const char *glob, bool is_usual, Error *error) {
    const char *nearest = plan->jobs[0].benchmark->metrics[0].name;
    bool has_matched = false;
    for (Job *job = plan->jobs; job < plan->jobs + plan->count; job++) {
        bool quick_only =
            is_usual && (plan->profile->kind == PROFILE_QUICK || (job->tool && !plan_compares(plan)));
        for (size_t i = 0;
             job->benchmark->metrics[i].name && (!quick_only || i < job->benchmark->quick_metrics); i++) {
            const char *name = job->benchmark->metrics[i].name;
            bool matches = fnmatch(glob, name, FNM_CASEFOLD) == 0 || (job->tool && job_bit_of(job, glob));
            job->wanted |= (unsigned)matches << i;
            has_matched |= matches;
            nearest = text_distance(glob, name) < text_distance(glob, nearest) ? name : nearest;
        }
    }
    return has_matched ||
           fail_invalid(error, "--only '%s' matches no metric; did you mean '%s'?", glob, nearest);
}

static bool want_as_set(const Settings *settings, Plan *plan, Error *error) {
    AUTO(Texts) globs = read_globs(settings);
    plan->names_metrics = globs.count > 0;
    bool ok = globs.count > 0 || settings_get(settings, "benchmark") || want_matches(plan, "*", true, error);
    for (size_t i = 0; ok && i < globs.count; i++)
        ok = want_matches(plan, globs.items[i], false, error);
    return ok;
}

static bool want_as_asked(const Texts *globs, Plan *plan, Error *error) {
    bool has_matched = false;
    plan->names_metrics = true;
    for (size_t i = 0; i < globs->count; i++)
        has_matched |= want_matches(plan, globs->items[i], false, error);
    return has_matched || fail_invalid(error, "this agent has none of the metrics asked for");
}

static void drop_unwanted(Plan *plan) {
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->jobs[i].wanted)
            plan->jobs[kept++] = plan->jobs[i];
        else
            job_free(&plan->jobs[i]);
    plan->count = kept;
}

static bool begin_plan(const Settings *settings, const char *profile, Plan *plan, Error *error) {
    *plan = (Plan){.profile = profile_find(profile),
                   .retune = settings_is_on(settings, "retune"),
                   .is_together = settings_is_on(settings, "together")};
    if (!plan->profile)
        return fail_invalid(error, "'profile' must be smoke, quick, standard or thorough, not '%s'", profile);
    return settings_get_number(settings, "buffer-mib", 1, MOST_BUFFER_MIB, &plan->buffer_mib, error) &&
           ((plan->buffer_mib & (plan->buffer_mib - 1)) == 0 ||
            fail_invalid(error, "'buffer-mib' must be a power of two, not %lld", plan->buffer_mib));
}

/* Without `globs` the settings choose the metrics. */
static bool make_plan(const Settings *settings, const char *profile, const Texts *globs, Plan *plan,
                      Error *error) {
    bool ok =
        begin_plan(settings, profile, plan, error) && gather(settings, plan, error) &&
        (globs && globs->count > 0 ? want_as_asked(globs, plan, error) : want_as_set(settings, plan, error));
    drop_unwanted(plan);
    return ok;
}

static const char *usual_profile(const Settings *settings) {
    return settings_get(settings, "profile") ? settings_get(settings, "profile") : "standard";
}

bool planning_read(const Settings *settings, Plan *plan, Error *error) {
    return make_plan(settings, usual_profile(settings), NULL, plan, error);
}

bool planning_check_compares(const Plan *plan, Error *error) {
    return plan_compares(plan) ||
           fail_invalid(error,
                        "with the smoke profile or 'buffer-mib' the values do not compare with the fleet's");
}

bool planning_for_check(const Settings *settings, Plan *plan, Error *error) {
    bool is_flagged = settings_source(settings, "profile") == SOURCE_FLAG;
    bool ok = make_plan(settings, is_flagged ? usual_profile(settings) : "quick", NULL, plan, error);
    plan->is_hasty = true;
    return ok && planning_check_compares(plan, error);
}

bool planning_for_request(const Settings *settings, const char *profile, const Texts *metrics, Plan *plan,
                          Error *error) {
    return make_plan(settings, profile ? profile : usual_profile(settings), metrics, plan, error) &&
           planning_check_compares(plan, error);
}

static bool want_phases(const Settings *settings, BurnPlan *burn, Error *error) {
    AUTO(Texts) globs = settings_source(settings, "only") == SOURCE_FLAG ? read_globs(settings) : (Texts){0};
    burn->phases = globs.count > 0 ? 0 : BURN_ALL_PHASES;
    for (size_t i = 0; i < globs.count; i++) {
        unsigned matched = 0;
        for (Phase phase = 0; phase < PHASE_COUNT; phase++)
            matched |= (unsigned)(fnmatch(globs.items[i], BURN_METRICS[phase].name, FNM_CASEFOLD) == 0)
                       << phase;
        if (!matched)
            return fail_invalid(
                error,
                "--only '%s' matches no phase; they are burn.matrix, burn.vector, burn.memory, "
                "burn.transfer and burn.steps",
                globs.items[i]);
        burn->phases |= matched;
    }
    return true;
}

/* The daemon's flags are meant for its runs. */
static bool plan_burn(const Settings *settings, double seconds, bool heeds_flags, Plan *plan, Error *error) {
    bool has_profile = heeds_flags && settings_source(settings, "profile") == SOURCE_FLAG;
    bool ok = begin_plan(settings, has_profile ? usual_profile(settings) : "standard", plan, error);
    plan->is_together = false;
    plan->burn = (BurnPlan){seconds, BURN_ALL_PHASES, 0};
    return ok && (!heeds_flags || want_phases(settings, &plan->burn, error)) &&
           settings_get_number(settings, "max-temperature", LEAST_TEMPERATURE_C, MOST_TEMPERATURE_C,
                               &plan->burn.most_temperature_c, error);
}

bool planning_for_burn(const Settings *settings, double seconds, Plan *plan, Error *error) {
    return (settings_source(settings, "benchmark") != SOURCE_FLAG ||
            fail_invalid(error, "a burn cannot run a --benchmark; use 'run' for that")) &&
           plan_burn(settings, seconds, true, plan, error);
}

bool planning_read_allowed_burn(const Settings *settings, double *seconds, Error *error) {
    AUTO(Plan) plan = {0};
    *seconds = 0;
    return settings_get_span(settings, "allow-burn", (SpanBounds){BURN_SHORTEST, BURN_LONGEST, "never"},
                             seconds, error) &&
           (*seconds == 0 || plan_burn(settings, *seconds, false, &plan, error));
}

bool planning_for_requested_burn(const Settings *settings, double seconds, Plan *plan, Error *error) {
    double allowed_s = 0;
    return planning_read_allowed_burn(settings, &allowed_s, error) &&
           (seconds <= allowed_s ||
            fail(error, "this host's 'allow-burn' setting does not allow a burn of %s",
                 clock_describe(seconds).text)) &&
           plan_burn(settings, seconds, false, plan, error);
}
