#include "common/cli/help.h"

#include <string.h>

#define FLAG_COLUMNS 22

void help_program(const Program *program, FILE *stream) {
    const char *name = program->name;
    fprintf(stream, "%s\n\nUsage: clfleet-%s COMMAND [OPTION]...\n\n", program->summary, name);
    for (const Command *command = program->commands; command->name; command++)
        fprintf(stream, "  %-16s %s\n", command->name, command->summary);
    fprintf(stream,
            "\n'clfleet-%s COMMAND --help' lists a command's options.\n"
            "--version, --man-page and --completion (for bash) print what they say.\n\nExample: clfleet-%s "
            "%s %s\n",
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
    roff("\n.SH ENVIRONMENT\n", "An option --some-name can also be set as CLFLEET_SOME_NAME. A flag beats a "
                                "variable, which beats the file.");
    printf("\n.SH FILES\n.TP\n.I ~/.config/clfleet/%s.ini\nSettings, as lines of name = value. Not read by "
           "root.\n"
           ".TP\n.I /etc/clfleet/%s.ini\nRead if that one is not.\n"
           ".SH EXIT STATUS\n0 on success, 2 for a wrong flag or setting, and else 1, unless a command says "
           "otherwise.\n"
           ".SH SEE ALSO\nThe manual, in \\fI/usr/share/doc/clfleet\\-%s/docs\\fR.\n",
           name, name, name);
}

/* What follows the table of `case`s. Where it offers nothing, bash offers files. */
static const char COMPLETE[] =
    "    esac\n"
    "    if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then words=\"$options --help\"\n"
    "    elif [[ -n $options ]]; then words=\n"
    "    else words=$(printf '%s\\n' \"${commands[@]}\" |\n"
    "        awk -v n=\"$COMP_CWORD\" -v first=\"${COMP_WORDS[1]}\" \\\n"
    "        'n == 1 { print $1 } n == 2 && $1 == first { print $2 }')\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"${COMP_WORDS[COMP_CWORD]}\" | sort -u)\n"
    "}\n";

void help_completion(const Program *program) {
    printf("# bash completion for clfleet-%s\n_clfleet_%s() {\n    local words options='' commands=(",
           program->name, program->name);
    for (const Command *command = program->commands; command->name; command++)
        printf(" '%s'", command->name);
    printf(" )\n    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n");
    for (const Command *command = program->commands; command->name; command++) {
        printf("    '%s '*) options='", command->name);
        for (const Option *option = program->options; option->name; option++)
            if (cli_takes(command, option))
                printf(" --%s", option->name);
        puts("' ;;");
    }
    printf("%scomplete -o default -F _clfleet_%s clfleet-%s\n", COMPLETE, program->name, program->name);
}
