"""A query log gives the same queries however it was saved."""

import gzip
import json
from datetime import datetime

import pytest

from seawall.consumers.log_files import LogFile
from seawall.consumers.times import read_time
from seawall.core.errors import InputError

AT = datetime.fromisoformat("2031-04-13 14:30:00")
SQL = "select \"é\", 'a;b'\nfrom raw.orders"
QUOTED = '"' + SQL.replace('"', '""') + '"'
CSV = f"QUERY_TEXT,USER_NAME,START_TIME,EXECUTION_STATUS\n{QUOTED},ann,{AT},SUCCESS\nselect 1,bob,{AT},FAIL\n"
MESSAGE = SQL.replace("\n", "\n\t")
SAVED = {
    "plain": CSV.encode(),
    "bom and crlf": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 with no bom": CSV.encode("utf-16-le"),
    "gzip": gzip.compress(CSV.encode("utf-16")),
    "two exports joined": (CSV + "\n" + CSV.splitlines()[0]).encode(),
    "a title above": ("Query history\n\n" + CSV).encode(),
    "semicolons": f"sep=;\nUser; Sql Text ;Started At\nann;{QUOTED};13/04/2031 14:30\n;;\n".encode(),
    "json lines": json.dumps({"userName": "ann", "Query": SQL, "ts": 1933857000000}).encode(),
    "stderr": f"{AT}.120 UTC [7] ann@db LOG:  duration: 0.1 ms  execute S_1: {MESSAGE}".encode(),
    "stderr on RDS": f"{AT} UTC:10.0.0.1(5):ann@db:[7]:LOG:  statement: {MESSAGE}".encode(),
    "stderr with log_connections": (
        f"{AT} UTC [7] LOG:  connection authorized: user=ann database=db\n"
        f"{AT} UTC [7] LOG:  duration: 0.1 ms  parse <unnamed>: {MESSAGE}\n"
        f"{AT} UTC [7] LOG:  statement: {MESSAGE}\n{AT} UTC [7] STATEMENT:  {MESSAGE}\n"
    ).encode(),
}


def read(tmp_path, content):
    (tmp_path / "log").write_bytes(content)
    notes = []
    return [(q.text.strip(), q.user, q.last_at) for q in LogFile(tmp_path / "log", notes)], notes


@pytest.mark.parametrize("way", SAVED)
def test_saved_in_any_way(tmp_path, way):
    assert read(tmp_path, SAVED[way]) == ([(SQL, "ann", AT)], [])


def test_time_spellings():
    spellings = [
        "2031-04-13T14:30:00.123456789Z",
        "2031-04-13 07:30:00.000 -0700",
        "2031-04-14 02:30:00 NZST",
        "2031-04-13 20:00+05:30",
        "4/13/31 2:30 PM",
        "13.04.2031 14:30",
        "13-Apr-2031 14:30:00",
        "April 13, 2031 2:30 pm",
        "Sun, 13 Apr 2031 14:30:00 GMT",
        "1933857000.5",
        "47951,6041667",
    ]
    assert {text: read_time(text) for text in spellings} == dict.fromkeys(spellings, AT)
    assert [read_time(text) for text in ("", "soon", "2031-02-30", "2031-04-13 14:30 XYZ")] == [None] * 4


def test_a_later_row_settles_the_order_of_day_and_month(tmp_path):
    start = b"query,time\nselect 1,03/04/2031\n"
    assert read(tmp_path, start + b"select 1,13/04/2031\n")[0][0][2].month == 4
    assert "day or the month first" in read(tmp_path, start)[1][0]


def test_damaged_rows_are_counted(tmp_path):
    queries, notes = read(tmp_path, b'{"sql": "select 1"}\n{"sql": "sel\n[1]\n{"sql": "select 2"}\n')
    assert len(queries) == 2
    assert notes[0].endswith("skipped 2 damaged rows, the first at line 2.")
    assert read(tmp_path, b"sql,user\n,ann\n")[1][0].endswith("empty in 1 of its rows.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no queries"),
        (b"id,secret\n1,2\n", "is no query log"),
        (b'[{"query": "secret"}]', "one JSON array"),
        (b'{"secret": 1}', "no line is a JSON object with a query"),
        (b'query,user\n"select secret,ann\n', "log:2: this row is not valid CSV"),
        (gzip.compress(CSV.encode())[:-12], "damaged or cut short"),
    ],
    ids=range(6),
)
def test_unreadable_files(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(tmp_path, content)
    assert "secret" not in str(raised.value)
