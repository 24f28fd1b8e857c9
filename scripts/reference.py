#!/usr/bin/env python3
"""Writes the shell completions and the man page's lists from memviz's own help."""

from __future__ import annotations

import argparse
import re
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MAN_PAGE = "man/memviz.1"
NOTICE = "Written by scripts/reference.py from memviz's help. Do not edit."
MAN_BEGIN = f'.\\" BEGIN {NOTICE}\n'
MAN_END = '.\\" END\n'
IMPLIED_COMMAND = "report"  # What "memviz FILE" runs.
PATH_VALUES = {"FILE", "PATH", "DIR"}

# Two spaces or a line break part an option from its help.
OPTION = re.compile(
    r"  (?:(?P<letter>-\w), )?(?P<name>--[\w-]+)(?: (?P<value>\S+))?\s{2,}(?P<help>\S.*)", re.DOTALL
)


@dataclass(frozen=True)
class Option:
    section: str
    letter: str
    name: str
    value: str
    help: str

    @property
    def spellings(self) -> list[str]:
        return [self.letter, self.name] if self.letter else [self.name]

    @property
    def takes_path(self) -> bool:
        return self.value in PATH_VALUES

    @property
    def choices(self) -> list[str]:
        """Capitals are placeholders: "peak|event:N" offers "peak" and "event:"."""
        words = (re.sub(r"\[?[A-Z].*", "", word) for word in self.value.split("|"))
        return [word for word in words if word]


@dataclass(frozen=True)
class Command:
    question: str
    name: str
    summary: str
    arguments: str
    options: list[Option]


# Reading the help


def read_help(memviz: str, *command: str) -> str:
    return subprocess.check_output([memviz, *command, "--help"], encoding="utf-8")


def sections_of(text: str) -> dict[str, list[str]]:
    """The entries under each heading. Lines that are indented deeply continue an entry."""
    text = re.sub(r"\|\n +", "|", text)  # A long list of choices goes on in the next line.
    sections = re.findall(r"^(\S.*?)(?::|(?<=\?))\n((?:  .*\n)+)", text, re.MULTILINE)
    return {heading: re.findall(r"  .*(?:\n {8}.*)*", body) for heading, body in sections}


def parse_option(section: str, entry: str) -> Option:
    match = OPTION.fullmatch(entry)
    if not match:
        raise ValueError(f"cannot read this option in the help: {entry.strip()}")
    letter, name, value, help_text = match.groups("")
    return Option(section, letter, name, value, " ".join(help_text.split()))


def read_command(memviz: str, question: str, entry: str) -> Command:
    name, *summary = entry.split()
    text = read_help(memviz, name)
    usage = re.search(rf"^Usage: memviz {re.escape(name)}(.*)", text, re.MULTILINE)
    if not usage:
        raise ValueError(f"the help of {name} has no usage line")

    options = [
        parse_option(section, entry)
        for section, entries in sections_of(text).items()
        for entry in entries
        if entry.startswith("  -")
    ]
    return Command(question, name, " ".join(summary), usage[1].strip(), options)


def read_commands(memviz: str) -> list[Command]:
    """The help lists them under the questions that they answer."""
    commands = [
        read_command(memviz, heading, entry)
        for heading, entries in sections_of(read_help(memviz)).items()
        for entry in entries
        if heading.endswith("?")
    ]
    if not commands:
        raise ValueError("the help lists no commands")
    return commands


def users_of_options(commands: list[Command]) -> dict[Option, list[str]]:
    users: dict[Option, list[str]] = {}
    for command in commands:
        for option in command.options:
            users.setdefault(option, []).append(command.name)
    return users


def join_lines(lines: list[str]) -> str:
    return "".join(line + "\n" for line in lines)


# bash

BASH_START = """\
# shellcheck shell=bash
# {notice}

_memviz_words() {{
    local word
    for word; do
        if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
    done
}}

# The shell's own completion knows best how to quote file names.
_memviz_files() {{
    compopt -o default
}}
"""

BASH_END = """
_memviz() {{
    local current=$2 previous=$3
    COMPREPLY=()

    # bash splits --option=value into three words.
    if [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi

    if ((COMP_CWORD == 1)); then
{commands}
        if ((${{#COMPREPLY[@]}} == 0)); then _memviz_command_{implied}; fi
    elif declare -F "_memviz_command_${{COMP_WORDS[1]}}" >/dev/null; then
        "_memviz_command_${{COMP_WORDS[1]}}"
    else
        _memviz_command_{implied}
    fi
}}

complete -F _memviz memviz
"""


def bash_offer(words: list[str], indent: int) -> str:
    lines = textwrap.wrap(
        shlex.join(["_memviz_words", *words]),
        width=98,
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + 4),
        break_on_hyphens=False,
    )
    return " \\\n".join(lines)


def bash_value_case(option: Option) -> list[str]:
    pattern = f"    {' | '.join(option.spellings)})"
    if option.choices:
        return [pattern, bash_offer(option.choices, 8), "        ;;"]
    return [f"{pattern} _memviz_files ;;" if option.takes_path else f"{pattern} ;;"]


def bash_command(command: Command) -> str:
    lines = ["", f"_memviz_command_{command.name}() {{", "    case $previous in"]
    lines += [line for each in command.options if each.value for line in bash_value_case(each)]
    lines += [
        "    *)",
        "        if [[ $current == -* ]]; then",
        bash_offer([option.name for option in command.options], 12),
        "        else",
        "            _memviz_files",
        "        fi",
        "        ;;",
        "    esac",
        "}",
    ]
    return join_lines(lines)


def bash_completion(commands: list[Command]) -> str:
    first_words = [command.name for command in commands] + ["--help", "--version"]
    return (
        BASH_START.format(notice=NOTICE)
        + "".join(map(bash_command, commands))
        + BASH_END.format(commands=bash_offer(first_words, 8), implied=IMPLIED_COMMAND)
    )


# zsh

ZSH = """\
#compdef memviz
# {notice}

local -a commands options_of_command
commands=(
{commands}
)

local chosen={implied}
if ((CURRENT == 2)); then
  if [[ $PREFIX == -* ]]; then
    compadd -- --help --version && return
  else
    _describe command commands && return
  fi
elif ((${{commands[(I)${{(b)words[2]}}:*]}})); then
  chosen=$words[2]
  shift words
  ((CURRENT--))
fi

case $chosen in
{cases}
esac

_arguments -S $options_of_command '*:file:_files'
"""


def zsh_escape(text: str) -> str:
    return re.sub(r"[\\\[\]:]", r"\\\g<0>", text)


def zsh_option(option: Option, spelling: str) -> str:
    """The leading * lets an option be given again."""
    if not option.value:
        return f"*{spelling}[{zsh_escape(option.help)}]"

    if option.choices:
        value = f"value:({zsh_escape(' '.join(option.choices))})"
    else:
        value = f"{zsh_escape(option.value)}:{'_files' if option.takes_path else ' '}"
    joiner = "=" if spelling == option.name else ""
    return f"*{spelling}{joiner}[{zsh_escape(option.help)}]:{value}"


def zsh_case(command: Command) -> str:
    specs = [zsh_option(each, spelling) for each in command.options for spelling in each.spellings]
    lines = [f"    {shlex.quote(spec)}" for spec in specs]
    return "\n".join([f"{command.name})", "  options_of_command=(", *lines, "  )", "  ;;"])


def zsh_completion(commands: list[Command]) -> str:
    described = ["  " + shlex.quote(f"{each.name}:{each.summary}") for each in commands]
    cases = "\n".join(map(zsh_case, commands))
    return ZSH.format(
        notice=NOTICE, commands="\n".join(described), cases=cases, implied=IMPLIED_COMMAND
    )


# fish

FISH_START = """\
# {notice}

# Whether the command is one of the arguments. Given none, whether it is yet to be typed.
function __memviz_using
    set -l words (commandline -opc)
    if not set -q argv[1]
        not set -q words[2]
    else if contains -- "$words[2]" {names}
        contains -- "$words[2]" $argv
    else
        contains -- {implied} $argv
    end
end

complete -c memviz -n __memviz_using -l help -d 'list the commands'
complete -c memviz -n __memviz_using -l version -d 'show the version'
"""


def fish_quote(text: str) -> str:
    return "'" + re.sub(r"[\\']", r"\\\g<0>", text) + "'"


def fish_option(option: Option, users: list[str]) -> str:
    words = ["complete -c memviz -n", fish_quote(" ".join(["__memviz_using", *users]))]
    if option.letter:
        words += ["-s", option.letter[1:]]
    words += ["-l", option.name[2:]]
    if option.value:
        words.append("-r -F" if option.takes_path else "-x")
    if option.choices:
        words += ["-a", fish_quote(" ".join(option.choices))]
    return f"{' '.join(words)} \\\n    -d {fish_quote(option.help)}"


def fish_completion(commands: list[Command]) -> str:
    lines = [
        f"complete -c memviz -n __memviz_using -a {each.name} \\\n    -d {fish_quote(each.summary)}"
        for each in commands
    ]
    lines += ["", *(fish_option(*pair) for pair in users_of_options(commands).items())]
    names = " ".join(each.name for each in commands)
    return FISH_START.format(notice=NOTICE, names=names, implied=IMPLIED_COMMAND) + join_lines(
        lines
    )


# The man page


def roff(text: str) -> str:
    return text.replace("\\", r"\e").replace("-", r"\-")


def roff_paragraph(text: str) -> list[str]:
    lines = textwrap.wrap(roff(text), 76, break_on_hyphens=False, break_long_words=False)
    return [r"\&" + line if line[0] in ".'" else line for line in lines]


def man_command(command: Command) -> list[str]:
    heading = rf"\fB{roff(command.name)}\fR {roff(command.arguments)}"
    return [".TP", heading, *roff_paragraph(command.summary + ".")]


def man_option(option: Option, users: list[str], commands: list[Command]) -> list[str]:
    heading = ", ".join(rf"\fB{roff(spelling)}\fR" for spelling in option.spellings)
    if option.value:
        heading += r" \fI" + roff(option.value).replace("|", r"|\:") + r"\fR"
    lines = [".TP", heading, *roff_paragraph(f"{option.help[0].upper()}{option.help[1:]}.")]
    if len(users) < len(commands):
        lines += [".br", *roff_paragraph(f"For: {', '.join(users)}.")]
    return lines


def man_lists(commands: list[Command]) -> str:
    users = users_of_options(commands)
    lines = [".SH COMMANDS"]
    for question in dict.fromkeys(each.question for each in commands):
        lines.append(f".SS {roff(question)}")
        lines += [
            line for each in commands if each.question == question for line in man_command(each)
        ]
    lines.append(".SH OPTIONS")
    for section in dict.fromkeys(option.section for option in users):
        lines.append(f".SS {roff(section)}")
        options = [option for option in users if option.section == section]

        # An option that differs between commands has several entries, which belong together.
        names = [option.name for option in options]
        for option in sorted(options, key=lambda each: names.index(each.name)):
            lines += man_option(option, users[option], commands)
    return join_lines(lines)


def man_page(commands: list[Command], old_page: str) -> str:
    before, begin, rest = old_page.partition(MAN_BEGIN)
    _, end, after = rest.partition(MAN_END)
    if not end:
        raise ValueError(f"{MAN_PAGE} has lost its BEGIN or END comment")
    return before + begin + man_lists(commands) + end + after


# Files


def stale_files(memviz: str, root: Path) -> dict[Path, str]:
    """The files that are missing or out of date, with what they should hold."""
    commands = read_commands(memviz)
    wanted = {
        root / "completions/memviz.bash": bash_completion(commands),
        root / "completions/_memviz": zsh_completion(commands),
        root / "completions/memviz.fish": fish_completion(commands),
        root / MAN_PAGE: man_page(commands, (root / MAN_PAGE).read_text("utf-8")),
    }
    return {
        path: text
        for path, text in wanted.items()
        if not path.exists() or path.read_text("utf-8") != text
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memviz", help="the built program")
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if out of date")
    arguments = parser.parse_args()

    try:
        stale = stale_files(arguments.memviz, ROOT)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")

    for path, text in stale.items():
        if arguments.check:
            fix = f"scripts/reference.py {arguments.memviz}"
            print(f"{path.relative_to(ROOT)} is out of date; run {fix}", file=sys.stderr)
        else:
            path.write_text(text, "utf-8")
    return 1 if arguments.check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
