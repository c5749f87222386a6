#include "common/cli.h"

#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/config_file.h"
#include "common/log.h"
#include "common/text.h"

static bool takes(const Command *command, const Option *option) {
    for (size_t i = 0; i < COUNT_OF(command->options); i++)
        if (text_equal(command->options[i], option->name))
            return true;
    return text_equal(option->name, "config") || text_equal(option->name, "verbose");
}

static void print_program_help(const Program *program, FILE *stream) {
    fprintf(stream, "%s\n\nUsage: clfleet-%s COMMAND [OPTION]...\n\n", program->summary, program->name);
    for (const Command *command = program->commands; command->name; command++)
        fprintf(stream, "  %-14s %s\n", command->name, command->summary);
    fprintf(stream, "\n'clfleet-%s COMMAND --help' lists a command's options.\n", program->name);
}

static void print_command_help(const Program *program, const Command *command) {
    printf("%s\n\nUsage: clfleet-%s %s [OPTION]...%s%s\n\n", command->summary, program->name, command->name,
           *command->operands ? " " : "", command->operands);
    bool has_flag_only = false;
    for (const Option *option = program->options; option->name; option++) {
        char *flag = text_format("--%s %s", option->name, option->argument ? option->argument : "");
        if (takes(command, option))
            printf("  %-22s %s%s\n", flag, option->help, option->use == OPTION_FLAG_ONLY ? " *" : "");
        has_flag_only |= takes(command, option) && option->use == OPTION_FLAG_ONLY;
        free(flag);
    }
    printf("\nAn option --some-name%s can also be set as CLFLEET_SOME_NAME, or as some-name in %s.ini.\n"
           "\nExample: clfleet-%s %s %s\n",
           has_flag_only ? " without a *" : "", program->name, program->name, command->name,
           command->example);
}

/* Finds the command that `*words` start with, and moves past its name. */
static const Command *take_command(const Program *program, char ***words) {
    char *pair = text_format("%s %s", (*words)[0], (*words)[1] ? (*words)[1] : "");
    const Command *command = program->commands;
    while (command->name && !text_equal(command->name, **words) && !text_equal(command->name, pair))
        command++;
    free(pair);
    if (!command->name)
        return NULL;
    *words += strchr(command->name, ' ') ? 2 : 1;
    return command;
}

/* Reads --name, --name=value or --name value, and moves past it. */
static bool take_flag(const Command *command, char ***words, Settings *settings, Error *error) {
    const char *word = *(*words)++;
    const char *equals = strchrnul(word, '=');
    char *name = text_format("%.*s", (int)(equals - word - 2), word + 2);
    const Option *option = settings_find_option(settings, name, error);
    free(name);
    if (!option)
        return false;
    if (!takes(command, option))
        return fail_invalid(error, "'%s' does not take --%s", command->name, option->name);
    const char *value = "";
    if (*equals)
        value = equals + 1;
    else if (!option->argument)
        value = "true";
    else if (**words && !text_starts_with(**words, "--"))
        value = *(*words)++;
    return settings_add(settings, option, SOURCE_FLAG, value, error);
}

static bool take_operand(const Command *command, const char *word, Settings *settings, Error *error) {
    if (!*command->operands || (settings->operands.count > 0 && !text_ends_with(command->operands, "...")))
        return fail_invalid(error, "unexpected argument '%s'; options start with --", word);
    texts_add(&settings->operands, text_copy(word));
    return true;
}

static bool gather(const Program *program, const Command *command, char **words, Settings *settings,
                   Error *error) {
    while (*words)
        if (text_starts_with(*words, "--") ? !take_flag(command, &words, settings, error)
                                           : !take_operand(command, *words++, settings, error))
            return false;
    if (settings->operands.count == 0 && *command->operands && *command->operands != '[')
        return fail_invalid(error, "'%s' needs %s", command->name, command->operands);
    for (const Option *option = program->options; option->name; option++)
        if (takes(command, option) && !settings_add_variable(settings, option, error))
            return false;
    if (!config_file_load(settings, program->name, error))
        return false;
    /* Only for a command that needs it, so that a token's file may go once it has served. */
    for (const Option *option = program->options; option->name; option++)
        if (option->use == OPTION_FILE_OF && takes(command, option) &&
            !settings_add_secrets(settings, option, error))
            return false;
    return true;
}

static bool asks_for_help(char **words) {
    for (; *words; words++)
        if (text_equal(*words, "--help") || text_equal(*words, "-h"))
            return true;
    return false;
}

static int run_command(const Program *program, const Command *command, char **words) {
    Settings settings = {.options = program->options};
    Error error = {0};
    signal(SIGPIPE, SIG_IGN); /* a closed pipe or socket is an error to report, not a way to die */
    signal(SIGXFSZ, SIG_IGN); /* so is a limit on a file's size */
    bool ok = (sodium_init() >= 0 || fail(&error, "libsodium cannot start")) &&
              gather(program, command, words, &settings, &error);
    log_set_verbose(settings_is_on(&settings, "verbose"));
    if (command->run_for_code) {
        int code = command->run_for_code(&settings, ok ? NULL : &error);
        settings_free(&settings);
        return code;
    }
    ok = ok && command->run(&settings, &error) &&
         ((fflush(stdout) == 0 && !ferror(stdout)) || fail(&error, "cannot write to standard output"));
    settings_free(&settings);
    if (ok)
        return EXIT_SUCCESS;
    log_error("%s", error.message);
    return error.kind == ERROR_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}

int cli_main(const Program *program, int argc, char **argv) {
    char **words = argv + 1;
    if (argc < 2) {
        print_program_help(program, stderr);
        return EXIT_USAGE;
    }
    const Command *command = take_command(program, &words);
    if (command && !asks_for_help(words))
        return run_command(program, command, words);
    if (command) {
        print_command_help(program, command);
    } else if (text_equal(*words, "--version")) {
        printf("clfleet-%s %s\n", program->name, CLFLEET_VERSION);
    } else if (asks_for_help(words) || text_equal(*words, "help")) {
        print_program_help(program, stdout);
    } else {
        log_error("unknown command '%s'", *words);
        print_program_help(program, stderr);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}
