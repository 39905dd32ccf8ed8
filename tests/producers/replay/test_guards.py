"""DDL under a condition: decided where the schema tells, and else judged by its worst branch."""

import pytest

from tests.producers.replay.replayed import outline, replay_script
from tests.support.producer_repo import ProducerRepo

START = "create table t (a integer not null, b numeric(10,2)); create table u (c integer);\n"
SAME = "a integer!, b numeric(10,2)"
ADDED, DROPPED = f"{SAME}, m date", "a integer!"
ADD, DROP = "alter table t add column m date", "alter table t drop column b"
COLUMN = "from information_schema.columns where table_name = 't' and column_name ="
RUN = "; prepare s from @q; execute s; deallocate prepare s;"


def do(body, declarations=""):
    return f"do $$ {declarations and 'declare'} {declarations} begin {body} end $$;"


def procedure(parameters, body, *calls):
    called = "".join(f"call p({arguments});" for arguments in calls or [""])
    return f"DELIMITER //\ncreate procedure p({parameters}) begin {body} end //\nDELIMITER ;\n{called}"


def either(first, second):
    return do(f"if random() > 0.5 then {first}; else {second}; end if;")


MYSQL = [
    (f"set @q := if(@n = 0, '{ADD}', 'select 1'){RUN}", ADDED),
    (f"set @q := if(@n = 0, '{ADD}', 'select 1'){RUN}" * 2, ADDED),
    (f"set @q = (select if(@n > 0, 'do 0', '{DROP}')){RUN}", DROPPED),
    (f"set @q = (select if(c > 0, 'do 0', '{DROP}') from u){RUN}", DROPPED),
    (
        f"set @q = case when @n then 'do 0' when @k then \"{DROP}\" else '{ADD}' end{RUN}",
        "a integer!, m date",
    ),
    (f"set @q = (select if((select count(*) {COLUMN} 'z') > 0, '{DROP}', 'do 0')){RUN}", SAME),
    (f"set @q = if(not exists(select 1 {COLUMN} 'B'), '{DROP}', '{ADD}'){RUN}", ADDED),
    (f"select if(count(*) = 0, '{ADD}', '{DROP}') into @q {COLUMN} 'm'{RUN}", ADDED),
    (
        f"select @n := count(*) {COLUMN} 'b'; set @q = case @n when 1 then '{ADD}' else '{DROP}' end{RUN}",
        ADDED,
    ),
    # A variable keeps what was true when it was set.
    (
        f"select count(*) into @n {COLUMN} 'm'; {ADD}; set @q = if(@n, 'do 0', '{DROP}'){RUN}",
        "a integer!, m date",
    ),
    (f"set @n = 0; update u set c = (@n := c); set @q = if(@n, '{DROP}', 'do 0'){RUN}", DROPPED),
    (f"set @q = '{DROP}'; prepare s from @q; set @q = 'do 0'; execute s;", DROPPED),
    (f"set @q = if(exists(select 1 {COLUMN} 'b' and column_type != 'int'), '{DROP}', 'do 0'){RUN}", DROPPED),
    (f"set @q = if(exists(select 1 {COLUMN} 'z' or 1), '{DROP}', 'do 0'){RUN}", DROPPED),
    (
        "set @db = database(), @t = 't'; set @q = if((select count(*) from information_schema.columns where"
        " (table_name = @t) and (table_schema = @db) and (column_name = 'm')) > 0,"
        f" '{DROP}', concat('alter table ', @t, ' add m date')){RUN}",
        ADDED,
    ),
    (
        procedure(
            "in name varchar(64), kind text",
            f"if not exists (select * {COLUMN} name) then"
            f" set @q = concat('alter table t add `', name, '` ', kind){RUN} end if;",
            *("'m', 'date'", "'a', 'text'"),
        ),
        ADDED,
    ),
    (
        procedure("", f"declare n int default 0; select max(c) into n from u; if n then {DROP}; end if;"),
        DROPPED,
    ),
    (procedure("", f"declare continue handler for 1060 begin end; {ADD};", "", ""), ADDED),
    (
        procedure(
            "",
            "declare gone int; declare continue handler for not found set gone = 1; set gone = 0;"
            f" select c into @c from u; if gone then {DROP}; end if;",
        ),
        DROPPED,
    ),
    ("set @n = 0;\n" + procedure("", "set @n = 1;") + f"set @q = if(@n, '{DROP}', 'do 0'){RUN}", DROPPED),
    (f"begin not atomic if @n then execute immediate '{DROP}'; end if; end;", DROPPED),
]
POSTGRES = [
    (do(f"if (select count(*) from u) = 0 then {DROP}; end if;"), DROPPED),
    (do(f"if random() > 0.5 then return; end if; execute '{DROP}';"), DROPPED),
    (do(f"perform 1 from u; if not found then execute '{ADD}'; end if;") * 2, ADDED),
    (do(f"{DROP}; exception when others then null;"), DROPPED),
    (do("execute 'alter table t add a date'; exception when duplicate_column then null;"), SAME),
    (do("execute format('alter table %I drop %2$s', 't', 'b');"), DROPPED),
    (do("execute 'alter table t drop ' || quote_ident(name);", "name text := 'b';"), DROPPED),
    (do(f"if random() > 0.5 then q := '{DROP}'; end if; execute q;", "q text := 'select 1';"), DROPPED),
    (do(f"select count(*) != 0 into has {COLUMN} 'z'; if has then {DROP}; end if;", "has bool;"), SAME),
    (do(f"case (select max(c) from u) when 1 then {DROP}; else null; end case;"), DROPPED),
    (do(f"for r in select 1 loop n := 1; end loop; if n = 0 then {DROP}; end if;", "n int := 0;"), DROPPED),
    (do(f"declare n int := 0; begin null; end; if n = 1 then {DROP}; end if;", "n int := 1;"), DROPPED),
    (either(ADD, DROP), "a integer!, m date"),
    (either("alter table t alter b type numeric(12,2)", DROP), DROPPED),
    (either("alter table t rename b to z", DROP), DROPPED),
    (either(*(f"alter table t alter b type numeric({n},2)" for n in (8, 6))), "a integer!, b numeric(6,2)"),
    (either(f"{ADD} not null", ADD), ADDED),
    (either("alter table t rename to v", "drop table t"), None),
]
SNOWFLAKE = [
    (f"execute immediate $$ begin if ((select max(c) from u) > 0) then {DROP}; end if; end; $$;", "A"),
    (f"begin if (exists (select 1 {COLUMN} 'M')) then {DROP}; end if; end;", "A B"),
    (
        "declare n integer; begin select count(*) into :n from u;"
        f" let q varchar := iff(:n = 0, '{ADD}', 'select 1'); execute immediate :q; end;",
        "A B M",
    ),
    (f"set q = (select iff(max(c) > 0, '{DROP}', 'select 1') from u); execute immediate $q;", "A"),
    (f"declare r resultset; begin r := (execute immediate '{DROP}'); end;", "A"),
    (f"begin {DROP}; alter table t drop z; exception when statement_error then null; end;", "A"),
    (
        "create procedure p(name varchar) returns varchar language sql execute as caller as"
        " $$ begin execute immediate 'alter table t drop column ' || :name; end; $$; call p('b');",
        "A",
    ),
]


@pytest.mark.parametrize(
    ("dialect", "script", "expected"),
    [*(("mysql", *case) for case in MYSQL), *(("postgres", *case) for case in POSTGRES)],
)
def test_a_guard_whose_branches_can_be_read_is_judged(dialect, script, expected):
    schema = replay_script(START + script, dialect)
    assert (outline(schema).get("t"), schema.unverified) == (expected, ())


@pytest.mark.parametrize(("script", "expected"), SNOWFLAKE)
def test_snowflake_scripting_is_judged(script, expected):
    schema = replay_script(START + script, "snowflake")
    assert (" ".join(column.name for column in schema.tables[0].columns), schema.unverified) == (expected, ())


@pytest.mark.parametrize(
    ("dialect", "script", "tables"),
    [
        ("mysql", f"set @q = if(@n, concat('alter table t drop ', @c), '{ADD}'){RUN}", {"t"}),
        ("mysql", f"set @q = if(@n, @elsewhere, 'select 1'){RUN}", {"t", "u"}),
        ("mysql", f"set @q = 'do 0'; select c into @q from u{RUN}", {"t", "u"}),
        ("mysql", f"set @q = if(@n, 'alter table t frobnicate', 'select 1'){RUN}", {"t"}),
        ("postgres", do("select c into q from u; execute 'alter table t drop ' || q;", "q text;"), {"t"}),
        ("postgres", do(f"while random() > 0.5 loop {DROP}; end loop;"), {"t"}),
        (
            "postgres",
            do("for q in select 'x' loop execute q; end loop;", "q text := 'select 1';"),
            {"t", "u"},
        ),
        ("postgres", either(*(f"alter table t alter b type {name}" for name in ("text", "date"))), {"t"}),
        ("postgres", either("alter table app.t drop b", "null"), {"t"}),
        # Doing nothing is the worse branch where the other repairs a break.
        (
            "postgres",
            "alter table t alter a drop not null;" + either("alter table t alter a set not null", "null"),
            {"t"},
        ),
        (
            "postgres",
            "alter table t alter a type int2;" + either("alter table t alter a type int8", "null"),
            {"t"},
        ),
        ("postgres", f"{DROP};" + either("alter table t add b numeric(10,2)", "null"), {"t"}),
        ("postgres", "alter table t rename to v;" + either("alter table v rename to t", "null"), {"t"}),
    ],
)
def test_what_cannot_be_read_or_ranked_stays_unverified(dialect, script, tables):
    assert [doubt.tables for doubt in replay_script(START + script, dialect).unverified] == [tables]


@pytest.mark.parametrize(
    ("change", "expected"),
    [("add column note text", []), ("drop column fax", ["error column-dropped"])],
)
def test_the_check_gives_the_result_of_the_worst_branch(tmp_path, change, expected):
    schema = "create table orders (id int primary key, total decimal(10,2), fax text, state text);"
    repo = ProducerRepo(tmp_path).start(schema=schema)
    repo.migrate(f"set @q := if(@n = 0, 'alter table orders {change}', 'select 1'){RUN}")
    assert repo.findings(inputs=("--migrations", "db", "--dialect", "mysql")) == expected
