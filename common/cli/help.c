#include "common/cli/help.h"

#include <string.h>

#define FLAG_COLUMNS 22

void help_program(const Program *program, FILE *stream) {
    const char *name = program->name;
    fprintf(stream, "%s\n\nUsage: clfleet-%s COMMAND [OPTION]...\n\n", program->summary, name);
    for (const Command *command = program->commands; command->name; command++)
        fprintf(stream, "  %-16s %s\n", command->name, command->summary);
    fprintf(
        stream,
        "\n'clfleet-%s COMMAND --help' lists a command's options. In place of a command, you can give:\n\n"
        "  --version             Print the version.\n"
        "  --man-page            Print the man page.\n"
        "  --markdown            Print the commands and settings as Markdown.\n"
        "  --completion [SHELL]  Print the completion script for bash (the default), zsh or fish.\n"
        "\nExample: clfleet-%s %s %s\n",
        name, name, program->commands->name, program->commands->example);
}

void help_command(const Program *program, const Command *command) {
    printf("%s\n\nUsage: clfleet-%s %s [OPTION]...%s%s\n\n", command->summary, program->name, command->name,
           command->operands ? " " : "", command->operands ? command->operands : "");
    bool has_flag_only = false;
    for (const Option *option = program->options; option->name; option++) {
        if (!cli_takes(command, option))
            continue;
        AUTO_FREE char *flag = text_format("--%s %s", option->name, option->argument ? option->argument : "");
        if (strlen(flag) > FLAG_COLUMNS)
            printf("  %s\n", flag);
        printf("  %-*s %s%s\n", FLAG_COLUMNS, strlen(flag) > FLAG_COLUMNS ? "" : flag, option->help,
               option_is_flag_only(option) ? " *" : "");
        has_flag_only |= option_is_flag_only(option);
    }
    printf("\nAn option --some-name%s can also be set as CLFLEET_SOME_NAME, or as some-name in %s.ini.\n"
           "\nExample: clfleet-%s %s %s\n",
           has_flag_only ? " without a *" : "", program->name, program->name, command->name,
           command->example);
}

/* `markup` as it is, then `text` so that it can be copied from the page. */
static void roff(const char *markup, const char *text) {
    fputs(markup, stdout);
    for (const char *c = text; *c; c++)
        fputs(*c == '-' ? "\\-" : *c == '\'' ? "\\(aq" : *c == '\\' ? "\\e" : (char[]){*c, '\0'}, stdout);
}

static void describe_command(const Program *program, const Command *command) {
    roff("\n.TP\n\\fB", command->name);
    roff("\\fR \\fI", command->operands ? command->operands : "");
    roff("\\fR\n", command->summary);
    roff("\n.br\n", "Options:");
    for (size_t i = 0; i < COUNT_OF(command->options) && command->options[i]; i++)
        roff(" \\-\\-", command->options[i]);
    roff("\n.br\nExample: \\fBclfleet\\-", program->name);
    roff(" ", command->name);
    roff(" ", command->example);
    roff("\\fR", "");
}

void help_man_page(const Program *program) {
    const char *name = program->name;
    printf(".TH CLFLEET\\-%s 1 \"\" \"clfleet " CLFLEET_VERSION "\"\n.nh\n.ad l\n.SH NAME\nclfleet\\-%s \\- ",
           text_equal(name, "agent") ? "AGENT" : "SERVER", name);
    roff("", program->summary);
    printf("\n.SH SYNOPSIS\n\\fBclfleet\\-%s\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n.SH COMMANDS", name);
    for (const Command *command = program->commands; command->name; command++)
        describe_command(program, command);
    roff("\n.SH OPTIONS\n", "Every command takes --config, --verbose and --help.");
    for (const Option *option = program->options; option->name; option++) {
        roff("\n.TP\n\\fB\\-\\-", option->name);
        roff("\\fR \\fI", option->argument ? option->argument : "");
        roff("\\fR\n\\&", option->help);
        roff("", option_is_flag_only(option) ? " (only as a flag)" : "");
    }
    roff("\n.SH ENVIRONMENT\n", "An option --some-name can also be set as CLFLEET_SOME_NAME. A flag "
                                "overrides a variable, and a variable overrides the file.");
    printf("\n.SH FILES\n.TP\n.I ~/.config/clfleet/%s.ini\nSettings, as lines of name = value. Not read by "
           "root.\n"
           ".TP\n.I /etc/clfleet/%s.ini\nRead if that one is not.\n"
           ".SH EXIT STATUS\n0 on success, 2 for a wrong flag or setting, and else 1, unless a command says "
           "otherwise.\n"
           ".SH SEE ALSO\nThe manual, in \\fI/usr/share/doc/clfleet\\-%s/docs\\fR.\n",
           name, name, name);
}

void help_markdown(const Program *program) {
    const char *name = program->name;
    printf(
        "<!-- Printed by `clfleet-%s --markdown`. Edit the program's tables, and run `make manual`. -->\n\n"
        "# clfleet-%s\n\n%s `clfleet-%s COMMAND --help` lists a command's options, with an example.\n\n"
        "## Commands\n\n",
        name, name, program->summary, name);
    for (const Command *command = program->commands; command->name; command++)
        printf("- `%s%s%s`: %s\n", command->name, command->operands ? " " : "",
               command->operands ? command->operands : "", command->summary);
    printf("\n## Settings\n\nEach of these can be [a flag, a variable or a line of "
           "`%s.ini`](agent.md#settings).\n\n",
           name);
    for (const Option *option = program->options; option->name; option++)
        if (!option_is_flag_only(option))
            printf("- `%s`: %s\n", option->name, option->help);
}
