"""`seawall contract infer` in a producer's repository, with no dbt project and no warehouse."""

from collections.abc import Callable, Sequence
from pathlib import Path

from seawall.cli.output import emit, emit_file, tell
from seawall.cli.producers.input_options import read_with_progress
from seawall.contracts.binding import bind
from seawall.contracts.loading import Loaded, load_paths
from seawall.contracts.spellings.writing import to_yaml
from seawall.core.definitions import Definition, Spelling
from seawall.core.errors import InputError
from seawall.core.files import shown_path, write_files
from seawall.core.problems import raise_errors
from seawall.onboarding.destinations import Destinations
from seawall.producers.first_contracts import chosen_tables, first_contract, is_unfinished, sources_for
from seawall.producers.inputs import Inputs
from seawall.producers.produced import ProducedSchema
from seawall.producers.verdict.pairing import Match, Tables
from seawall.wording.phrases import counted, listed, printable

_UNVERIFIED_SHOWN = 10


def infer_from_inputs(
    inputs: Inputs,
    names: Sequence[str],
    prefix: str | None,
    folder: Path,
    spelling: Spelling,
    in_place_of: Callable[[Definition | None, Definition], Definition],
    *,
    force: bool,
    dry_run: bool,
) -> None:
    if prefix is not None and (not prefix.strip(". ") or printable(prefix) != prefix):
        raise InputError("--source-name is empty or has control characters. Give a name such as billing.")
    schemas = read_with_progress(inputs)
    matches = chosen_tables(schemas, names)
    if not names and (unfinished := [match.label for match in matches if is_unfinished(match)]):
        matches = [match for match in matches if not is_unfinished(match)]
        tell(
            f"Left out {printable(listed(unfinished))}, whose types could not all be worked out. "
            "Name one to get it anyway, or use --database."
        )
    if not matches:
        if broken := next((entry for s in schemas for entry in s.unverified if entry.is_broken), None):
            cause = printable(f"{broken.place}: this is not valid SQL: {broken.reason}")
            raise InputError(f"{cause}. Correct it, or check --dialect.")
        raise InputError("The input has no tables of its own, so there is nothing to write. Check its path.")
    loaded = load_paths([folder]) if folder.is_dir() else Loaded()
    existing = bind(loaded.definitions, None, loaded.problems)
    raise_errors(loaded.problems)
    sources = sources_for(matches, Tables(schemas), existing.values(), prefix and prefix.strip(". "))

    files, texts, kept = Destinations(folder, folder, loaded), {}, []
    for source, match in zip(sources, matches, strict=True):
        file = files.of(source)
        if file.existing and not dry_run and (file.obstacle or not force):
            kept.append(source.source_id)
            continue
        texts[file.path] = to_yaml(
            [in_place_of(file.existing, first_contract(source.source_id, match))], spelling
        )
    if dry_run:
        emit_file("".join(f"---\n# {printable(shown_path(path))}\n{text}" for path, text in texts.items()))
    elif texts:
        write_files(texts)
        emit("".join(f"Wrote {printable(shown_path(path))}\n" for path in texts))
    if kept:
        why = "whose contract cannot be replaced in place" if force else "with a contract already"
        tell(f"Skipped {counted(len(kept), 'table')} {why}: {printable(listed(kept))}.")
    _tell_doubts(schemas, matches)
    if texts and not dry_run:
        tell("Name each contract's owner and consumers, commit, and run `seawall check` on the same input.")


def _tell_doubts(schemas: Sequence[ProducedSchema], matches: Sequence[Match]) -> None:
    if guessed := [m.table.name for m in matches if any(c.could_be is not None for c in m.table.columns)]:
        tell(f"Types were guessed from the values of {printable(listed(guessed))}. Review them.")
    if untyped := [f"{m.table.name}.{c.name}" for m in matches for c in m.table.columns if not c.data_type]:
        tell(f"No type could be worked out for {printable(listed(untyped))}. Add one to each.")
    names = {match.table.name.lower() for match in matches}
    doubts = [
        entry
        for schema in schemas
        for entry in schema.unverified
        if not entry.waiver and (entry.tables is None or entry.tables & names)
    ]
    for entry in doubts[:_UNVERIFIED_SHOWN]:
        tell(printable(f"Warning: {entry.place}: {entry.reason}."))
    if doubts:
        tell(
            f"{counted(len(doubts), 'statement')} could not be verified, so a contract may be off. "
            "`seawall check` says how to waive each."
        )
