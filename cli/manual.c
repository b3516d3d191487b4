/* The man page, the completion script and the tables of docs/sqoop.md. */
#include <stdio.h>
#include <string.h>

#include "cli/help.h"

/* The commands that take a flag, in words. `import` stands for those that share its flags. */
static char *command_names(const Flag *flag)
{
    unsigned connecting = flag_named("connect", ~0U)->commands;
    bool all = (flag->commands & connecting) == connecting;
    unsigned left = flag->commands & ~(all ? connecting : 0);
    GString *names = g_string_new(all ? "all that connect" : "");

    for (const Command *command = commands; command->name; command++) {
        if (left & command->bit)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", command->name);
        left &= ~command->bit;
    }
    return g_string_free(names, FALSE);
}

/* Prints a line of roff's text. */
static void print_roff(const char *text)
{
    g_autoptr(GString) line = g_string_new(text);

    g_string_replace(line, "\\", "\\e", 0);
    g_string_replace(line, "-", "\\-", 0);
    g_string_replace(line, "'", "\\(aq", 0);
    printf("\\&%s\n", line->str);
}

static void print_roff_entry(const char *term, const char *text)
{
    puts(".TP\n.B");
    print_roff(term);
    print_roff(text);
}

static void print_man_flags(void)
{
    puts(".SH OPTIONS\nThe commands that take a flag follow it in brackets.\n"
         "Those of import also go with merge and create\\-hive\\-table.");
    for (const Flag *flag = flags; flag->help; flag++) {
        if (!flag->name) {
            printf(".SS %s\n", flag->help);
            continue;
        }

        g_autofree char *synopsis = help_flag_synopsis(flag);
        g_autofree char *names = command_names(flag);
        g_autofree char *text = g_strdup_printf("%s. [%s]", flag->help, names);
        print_roff_entry(synopsis, text);
    }
}

void help_print_man_page(void)
{
    puts(".TH LADLE 1 \"\" \"Ladle " LADLE_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\nladle \\- move tables between databases and a data lake\n"
         ".SH SYNOPSIS\n.B ladle\n.I COMMAND\n.RI [ FLAG ]...\n"
         ".SH DESCRIPTION\nLadle takes the commands and flags of Apache Sqoop. Started under the "
         "name\n.BR sqoop ,\nit also writes Sqoop's types.\n.SH COMMANDS");
    for (const Command *command = commands; command->name; command++) {
        g_autofree char *usage = g_strjoin(" ", command->name, command->usage, NULL);
        print_roff_entry(usage, command->summary);
    }
    print_man_flags();

    puts(".SH ENVIRONMENT");
    print_roff_entry("HADOOP_CONF_DIR", "Holds core-site.xml and hdfs-site.xml, which say where "
                                        "paths lead. With no Hadoop configured, paths are local.");
    print_roff_entry("HADOOP_USER_NAME", "The user on HDFS, if it is not the one logged in.");
    print_roff_entry("LADLE_ALLOW_LOSS", "With the value true, as --allow-loss.");
    print_roff_entry("LADLE_TOKEN", "The token for --server.");
    puts(".SH EXIT STATUS\n0 for success, and 1 for any failure.\n.SH EXAMPLES");
    for (const Command *command = commands; command->name; command++) {
        g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);

        for (char **example = examples; *example; example++) {
            puts(".PP\nladle");
            print_roff(*example);
        }
    }
}

/* Prints the branch of a `case` that completes a flag's value, if it lists its choices. */
static void print_choices(const Flag *flag)
{
    if (!flag->value || !strchr(flag->value, '|'))
        return;

    g_autofree char *choices = g_strdelimit(g_strdup(flag->value), "|", ' ');
    printf("    */--%s) words='%s' ;;\n", flag->name, choices);
}

void help_print_completion(void)
{
    puts("# Completion of ladle and sqoop for bash.\n_ladle() {\n    local words\n"
         "    case ${COMP_WORDS[1]}/$3 in");
    FOR_EACH_FLAG (flag)
        print_choices(flag);
    printf("    \"$2/$1\" | help/help) words='");
    for (const Command *command = commands; command->name; command++)
        printf("%s ", command->name);
    puts("' ;;");
    for (const Command *command = commands; command->name; command++) {
        printf("    %s/*) [[ $2 == -* ]] && words='", command->name);
        FOR_EACH_FLAG (flag)
            if (flag->commands & command->bit && flag->kind < FLAG_IGNORED)
                printf("%s%s ", flag_dashes(flag->name), flag->name);
        puts("' ;;");
    }
    puts("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
         "complete -o default -F _ladle ladle sqoop");
}

void help_print_markdown(void)
{
    for (const Flag *flag = flags; flag->help; flag++) {
        if (!flag->name) {
            printf("\n### %s\n\n| Flag | Meaning | Request field | Commands |\n|---|---|---|---|\n",
                   flag->help);
            continue;
        }

        g_autofree char *synopsis = help_flag_synopsis(flag);
        g_autofree char *names = command_names(flag);
        g_autoptr(GString) term = g_string_new(synopsis);
        g_autoptr(GString) meaning = g_string_new(flag->help);
        const char *tick = flag->field ? "`" : "";

        g_string_replace(term, "|", "\\|", 0);
        g_string_replace(meaning, "\\", "\\\\", 0);
        printf("| `%s` | %s | %s%s%s | %s |\n", term->str, meaning->str, tick,
               flag->field ? flag->field : "", tick, flag->kind == FLAG_UNSUPPORTED ? "" : names);
    }
}
