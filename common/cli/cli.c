#include "common/cli/cli.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli/completion.h"
#include "common/cli/config_file.h"
#include "common/cli/guess.h"
#include "common/cli/help.h"
#include "common/os/log.h"
#include "common/os/program.h"
#include "common/text.h"

#define SHORT_NAME 6 /* two slips in such a name can make another word */

bool cli_takes(const Command *command, const Option *option) {
    for (size_t i = 0; i < COUNT_OF(command->options); i++)
        if (text_equal(command->options[i], option->name))
            return true;
    return text_equal(option->name, "config") || text_equal(option->name, "verbose");
}

/* Finds the command that `*words` start with, and moves past its name. */
static const Command *take_command(const Program *program, char ***words) {
    AUTO_FREE char *pair = text_format("%s %s", (*words)[0], (*words)[1] ? (*words)[1] : "");
    const Command *command = program->commands;
    while (command->name && !text_equal(command->name, **words) && !text_equal(command->name, pair))
        command++;
    if (!command->name)
        return NULL;
    *words += strchr(command->name, ' ') ? 2 : 1;
    return command;
}

static void refuse_command(const Program *program, char **words) {
    AUTO_FREE char *pair = text_format("%s %s", words[0], words[1] ? words[1] : "");
    AUTO(Buffer) family = {0};
    Guess guess = {0};
    for (const Command *command = program->commands; command->name; command++) {
        guess_consider(&guess, strchr(command->name, ' ') ? pair : words[0], command->name);
        if (text_starts_with(command->name, words[0]) && command->name[strlen(words[0])] == ' ')
            buffer_format(&family, "%s'%s'", family.size ? " or " : "", command->name);
    }
    if (family.size && (!words[1] || *words[1] == '-' || !guess.name))
        log_error("'%s' needs a second word; use %s", words[0], family.data);
    else if (guess.name)
        log_error("unknown command '%s'; did you mean '%s'?", family.size ? pair : words[0], guess.name);
    else
        log_error("unknown command '%s'; 'clfleet-%s --help' lists them", words[0], program->name);
}

/* Names the nearest of the command's own options. `is_known` if the name is some other command's. */
static bool refuse_flag(const Command *command, const Option *options, const char *name, bool is_known,
                        Error *error) {
    Guess guess = {0};
    for (const Option *option = options; option->name; option++)
        if (cli_takes(command, option))
            guess_consider(&guess, name, option->name);
    AUTO_FREE char *fault = is_known ? text_format("'%s' does not take --%s", command->name, name)
                                     : text_format("unknown option '%s'", name);
    if (guess.name)
        error_set(error, ERROR_INVALID, "%s; did you mean '%s'?", fault, guess.name);
    else
        error_set(error, ERROR_INVALID, "%s; '%s --help' lists its options", fault, command->name);
    return false;
}

/* Reads --name, --name=value or --name value, and moves past it. */
static bool take_flag(const Command *command, char ***words, Settings *settings, Error *error) {
    const char *word = *(*words)++;
    const char *equals = strchrnul(word, '=');
    AUTO_FREE char *name = text_format("%.*s", (int)(equals - word - 2), word + 2);
    const Option *option = settings_find_option(settings, name, error);
    bool ok = option && cli_takes(command, option);
    if (!ok)
        refuse_flag(command, settings->options, name, option, error);
    if (!ok)
        return false;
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
    if (word[0] == '-' && word[1] && !command->operands)
        return refuse_flag(command, settings->options, word + 1, false, error) ||
               fail_within(error, "options start with two dashes");
    if (!command->operands || (settings->operands.count > 0 && !text_ends_with(command->operands, "...")))
        return fail_invalid(error, "unexpected argument '%s'; options start with --", word);
    texts_add(&settings->operands, text_copy(word));
    return true;
}

/* Only a warning: it may be the other program's, or a script's own. */
static void warn_of_mistyped_variables(const Program *program, const Command *command) {
    for (char **variable = program_environment(); *variable; variable++) {
        AUTO_FREE char *name = allocated(strndup(*variable, strcspn(*variable, "=")));
        for (const Option *option = program->options; option->name && text_starts_with(name, "CLFLEET_");
             option++) {
            AUTO_FREE char *right = settings_variable_of(option);
            size_t slips = text_distance(name, right);
            if (slips > 0 && slips <= (strlen(option->name) > SHORT_NAME ? 2U : 1U) &&
                cli_takes(command, option) && !option_is_flag_only(option))
                log_warning("%s is ignored; did you mean %s?", name, right);
        }
    }
}

static bool gather(const Program *program, const Command *command, char **words, Settings *settings,
                   Error *error) {
    while (*words)
        if (text_starts_with(*words, "--") ? !take_flag(command, &words, settings, error)
                                           : !take_operand(command, *words++, settings, error))
            return false;
    if (settings->operands.count == 0 && command->operands && *command->operands != '[')
        return fail_invalid(error, "'%s' needs %s", command->name, command->operands);
    for (const Option *option = program->options; option->name; option++)
        if (cli_takes(command, option) && !settings_add_variable(settings, option, error))
            return false;
    warn_of_mistyped_variables(program, command);
    if (!config_file_load(settings, program->name, error))
        return false;
    /* Only for a command that needs it, so that a token's file may go once it has served. */
    for (const Option *option = program->options; option->name; option++)
        if (option->use == OPTION_FILE_OF && cli_takes(command, option) &&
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

int cli_finish(const Error *error) {
    if (!error && fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    log_error("%s", error ? error->message : "cannot write to standard output");
    return error && error->kind == ERROR_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}

static int run_command(const Program *program, const Command *command, char **words) {
    AUTO(Settings) settings = {.options = program->options};
    Error error = {0};
    program_prepare_output();
    bool ok = (sodium_init() >= 0 || fail(&error, "libsodium cannot start")) &&
              gather(program, command, words, &settings, &error);
    log_set_verbose(settings_is_on(&settings, "verbose"));
    if (command->run_for_code)
        return command->run_for_code(&settings, ok ? NULL : &error);
    return cli_finish(ok && command->run(&settings, &error) ? NULL : &error);
}

int cli_main(const Program *program, int argc, char **argv) {
    char **words = argv + 1;
    if (argc < 2) {
        help_program(program, stderr);
        return EXIT_USAGE;
    }
    bool is_help = text_equal(*words, "help") || asks_for_help(words);
    words += text_equal(*words, "help") && words[1];
    const Command *command = take_command(program, &words);
    if (command && !is_help)
        return run_command(program, command, words);
    if (command) {
        help_command(program, command);
    } else if (is_help) {
        help_program(program, stdout);
    } else if (text_equal(*words, "--version")) {
        printf("clfleet-%s %s\n", program->name, CLFLEET_VERSION);
    } else if (text_equal(*words, "--man-page")) {
        help_man_page(program);
    } else if (text_equal(*words, "--markdown")) {
        help_markdown(program);
    } else if (text_equal(*words, "--completion")) {
        Error error;
        return cli_finish(completion_print(program, words[1] ? words[1] : "bash", &error) ? NULL : &error);
    } else {
        refuse_command(program, words);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}
