#include "common/cli/completion.h"

#include <stdio.h>
#include <string.h>

/* What follows the table of `case`s. Where it offers nothing, bash offers files. */
static const char BASH_OFFER[] =
    "    esac\n"
    "    if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then words=\"$options --help\"\n"
    "    elif [[ -n $options ]]; then words=\n"
    "    else words=$(printf '%s\\n' \"${commands[@]}\" |\n"
    "        awk -v n=\"$COMP_CWORD\" -v first=\"${COMP_WORDS[1]}\" \\\n"
    "        'n == 1 { print $1 } n == 2 && $1 == first { print $2 }')\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"${COMP_WORDS[COMP_CWORD]}\" | sort -u)\n"
    "}\n";

static void print_bash(const Program *program) {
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
    printf("%scomplete -o default -F _clfleet_%s clfleet-%s\n", BASH_OFFER, program->name, program->name);
}

/* `before` as it is, then `text` in single quotes. */
static void print_quoted(const char *before, const char *text) {
    printf("%s'", before);
    for (const char *c = text; *c; c++)
        fputs(*c == '\'' ? "'\\''" : (char[]){*c, '\0'}, stdout);
    putchar('\'');
}

/* What follows the table of `case`s. The first word of a two-word command has no description. */
static const char ZSH_OFFER[] = "    esac\n"
                                "    if [[ $PREFIX == -* ]]; then\n"
                                "        flags+=('--help:Show the help.')\n"
                                "        _describe option flags\n"
                                "        return\n"
                                "    fi\n"
                                "    for entry in ${(M)table:#${typed# }*}; do\n"
                                "        entry=${entry#${typed# }}\n"
                                "        [[ ${entry%%:*} != *' '* ]] || entry=${entry%% *}\n"
                                "        next+=($entry)\n"
                                "    done\n"
                                "    _describe command next && missed=0\n"
                                "    (( $#flags )) && _files && missed=0\n"
                                "    return missed\n"
                                "}\n";

/* It works both as a file on the fpath and when it is sourced. */
static void print_zsh(const Program *program) {
    const char *name = program->name;
    printf("#compdef clfleet-%s\n_clfleet-%s() {\n    local entry missed=1 typed=\"${(j: "
           ":)words[2,CURRENT-1]} \"\n"
           "    local -aU flags next table=(",
           name, name);
    for (const Command *command = program->commands; command->name; command++) {
        printf("\n        '%s':", command->name);
        print_quoted("", command->summary);
    }
    puts("\n    )\n    case $typed in");
    for (const Command *command = program->commands; command->name; command++) {
        printf("    '%s '*) flags=(", command->name);
        for (const Option *option = program->options; option->name; option++)
            if (cli_takes(command, option)) {
                printf("\n        --%s:", option->name);
                print_quoted("", option->help);
            }
        puts("\n    ) ;;");
    }
    printf("%sif [[ $funcstack[1] == _clfleet-%s ]]; then _clfleet-%s; else compdef _clfleet-%s clfleet-%s; "
           "fi\n",
           ZSH_OFFER, name, name, name, name);
}

static void print_fish_command(const Program *program, const Command *command) {
    const char *name = program->name, *blank = strchr(command->name, ' ');
    int first = (int)strcspn(command->name, " ");
    printf("complete -c clfleet-%s -n \"__clfleet_%s_at ''\" -f -a %.*s", name, name, first, command->name);
    if (blank)
        printf("\ncomplete -c clfleet-%s -n \"__clfleet_%s_at %.*s\" -f -a %s", name, name, first,
               command->name, blank + 1);
    print_quoted(" -d ", command->summary);
    for (const Option *option = program->options; option->name; option++)
        if (cli_takes(command, option)) {
            printf("\ncomplete -c clfleet-%s -n \"__clfleet_%s_in '%s'\" -l %s%s", name, name, command->name,
                   option->name, option->argument ? " -r" : "");
            print_quoted(" -d ", option->help);
        }
    /* Files are offered again where a command is also the first word of others. */
    if (command->operands && text_starts_with(command->operands, "FILE"))
        printf("\ncomplete -c clfleet-%s -n \"__clfleet_%s_in '%s'\" -F", name, name, command->name);
    putchar('\n');
}

/* _at says whether exactly those words have been typed, and _in whether they make that command. */
static void print_fish(const Program *program) {
    const char *name = program->name;
    printf("# fish completion for clfleet-%s\n"
           "function __clfleet_%s_at\n    set -l typed (commandline -opc)[2..]\n"
           "    test \"$typed\" = $argv[1]\nend\n"
           "function __clfleet_%s_in\n    set -l typed (commandline -opc)[2..]\n    switch \"$typed \"\n",
           name, name, name);
    for (const Command *command = program->commands; command->name; command++)
        printf("    case '%s *'; test $argv[1] = '%s'\n", command->name, command->name);
    printf("    case '*'; false\n    end\nend\ncomplete -c clfleet-%s -l help -d 'Show the help.'\n", name);
    for (const Command *command = program->commands; command->name; command++)
        print_fish_command(program, command);
}

bool completion_print(const Program *program, const char *shell, Error *error) {
    if (text_equal(shell, "bash"))
        print_bash(program);
    else if (text_equal(shell, "zsh"))
        print_zsh(program);
    else if (text_equal(shell, "fish"))
        print_fish(program);
    else
        return fail_invalid(error, "--completion takes bash, zsh or fish, not '%s'", shell);
    return true;
}
