#include "tests/bench/sitting.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_ARGUMENTS 16

bool sitting_capture(char **command, Buffer *output, Error *error) {
    int ends[2], status = 1;
    pid_t pid = 0;
    posix_spawn_file_actions_t actions;
    buffer_append_text(output, "");
    if (pipe(ends) != 0)
        return fail(error, "pipe: %m");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    bool started = posix_spawnp(&pid, command[0], &actions, NULL, command, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char chunk[4096];
    for (ssize_t size = 0; (size = read(ends[0], chunk, sizeof chunk)) > 0;)
        buffer_append(output, chunk, (size_t)size);
    close(ends[0]);
    return (started && waitpid(pid, &status, 0) == pid && status == 0) ||
           fail(error, "%s failed: %s", command[0], output->data);
}

pid_t sitting_start(char **command, const char *output_path) {
    posix_spawn_file_actions_t actions;
    pid_t pid = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    bool is_started = posix_spawnp(&pid, command[0], &actions, NULL, command, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    return is_started ? pid : 0;
}

void sitting_end(pid_t pid, int signal) {
    if (pid && kill(pid, signal) == 0)
        waitpid(pid, NULL, 0);
}

static json_t *capture_json(char **command, Error *error) {
    Buffer output = {0};
    json_t *document = NULL;
    if (sitting_capture(command, &output, error) && !(document = json_loads(output.data, 0, NULL)))
        error_set(error, ERROR_FAILED, "%s did not print JSON", command[0]);
    buffer_free(&output);
    return document;
}

bool sitting_choose_device(Sitting *sitting, Error *error) {
    json_t *devices = capture_json((char *[]){sitting->agent, "devices", "--json", NULL}, error);
    if (!devices)
        return false;
    size_t index = 0;
    while (index < json_array_size(devices) &&
           !text_equal(text_field(json_array_get(devices, index), "type"), "gpu"))
        index++;
    sitting->is_gpu = index < json_array_size(devices);
    sitting->device = json_incref(json_array_get(devices, sitting->is_gpu ? index : 0));
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (text_equal(text_field(json_array_get(devices, i), "platform"), "Portable Computing Language"))
            text_store(sitting->pocl, text_field(json_array_get(devices, i), "library"));
    json_decref(devices);
    setenv("OCL_ICD_VENDORS", text_field(sitting->device, "library"), true);
    setenv("OCL_ICD_FILENAMES", text_field(sitting->device, "library"), true);
    AUTO_FREE char *cache = text_format("%s/driver-cache", sitting->state_folder);
    setenv("CUDA_CACHE_PATH", cache, true);
    setenv("POCL_CACHE_DIR", cache, true);
    return true;
}

json_t *sitting_run_agent(const Sitting *sitting, char **arguments, Error *error) {
    char *command[MOST_ARGUMENTS] = {sitting->agent, "run",
                                     "--json",       "--no-upload",
                                     "--device",     (char *)text_field(sitting->device, "uid"),
                                     "--state-dir",  sitting->state_folder};
    size_t count = 1;
    while (command[count])
        count++;
    while (*arguments && count + 1 < MOST_ARGUMENTS)
        command[count++] = *arguments++;
    return capture_json(command, error);
}

const json_t *sitting_result(const json_t *run, const char *metric) {
    const json_t *results = json_object_get(run, "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        if (text_equal(text_field(json_array_get(results, i), "metric"), metric))
            return json_array_get(results, i);
    return NULL;
}

double sitting_number(const json_t *run, const char *metric, const char *field) {
    return json_number_value(json_object_get(sitting_result(run, metric), field));
}

const char *sitting_judge(Sitting *sitting, bool is_met) {
    sitting->missed += !is_met;
    return is_met ? "met" : "MISSED";
}
