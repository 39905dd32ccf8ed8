"""What `seawall` and `seawall contract` say when no command is named. No command is imported for it."""

from collections.abc import Sequence

from seawall.cli.commands import COMMANDS, JOBS, SUBCOMMAND_JOBS, Entry
from seawall.cli.output import emit, tell
from seawall.core.errors import InputError, did_you_mean

_PAGES = {
    "seawall": """\
Usage: seawall COMMAND [OPTIONS]

Catch, read and respond to schema drift in a dbt project's sources.

{commands}

Start with `seawall demo`, or with `seawall init` in your dbt project.
`seawall COMMAND --help` has examples; `seawall --version` prints the version.
Exit codes: 0 clean, 1 findings, 2 bad usage or input, 3 could not check.
""",
    "seawall contract": """\
Usage: seawall contract COMMAND [OPTIONS]

Write, check and evolve contract files.

{commands}

Examples:
  seawall contract infer --all
  seawall contract diff --against origin/main

`seawall contract COMMAND --help` has each one's options and examples.
""",
}


def answer(arguments: Sequence[str]) -> int:
    """Prints the page that was asked for, and returns the exit code."""
    group = arguments[0] if arguments and arguments[0] in SUBCOMMAND_JOBS else ""
    program, rest = f"seawall {group}".strip(), arguments[bool(group) :]
    page = _PAGES[program].format(commands=_listing(SUBCOMMAND_JOBS.get(group, JOBS)))
    if not rest:
        tell(page.rstrip())
        return InputError.exit_code
    if rest[0] in ("-h", "--help"):
        emit(page)
    elif rest[0].startswith("-"):
        flag = rest[0].partition("=")[0]
        raise InputError(f"The command comes first: {program} COMMAND {flag}. See `{program} --help`.")
    else:
        raise InputError(
            f"`{program}` has no command '{rest[0]}'.{_nearest(group, rest[0])} See `{program} --help`."
        )
    return 0


def _listing(jobs: dict[str, list[Entry]]) -> str:
    job_width = max(map(len, jobs))
    name_width = max(len(entry.name) for entries in jobs.values() for entry in entries)
    return "\n".join(
        f"{'' if place else job:{job_width}}  {entry.name:{name_width}}  {entry.summary}"
        for job, entries in jobs.items()
        for place, entry in enumerate(entries)
    )


def _nearest(group: str, word: str) -> str:
    """The right word in the wrong group, as in `seawall lint`, goes before a near spelling."""
    if elsewhere := [name for name in COMMANDS if name.rpartition(" ")[2] == word]:
        return f" Did you mean 'seawall {elsewhere[0]}'?"
    jobs = SUBCOMMAND_JOBS.get(group, JOBS)
    return did_you_mean(word, (entry.name for entries in jobs.values() for entry in entries))
