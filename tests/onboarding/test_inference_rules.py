"""The rules of inference that need no warehouse."""

import random
import re
from datetime import date, timedelta
from statistics import median

import pytest

from seawall.core.tables import Column
from seawall.onboarding.infer.destinations import file_stem
from seawall.onboarding.infer.inferring import draft_contract, written_type
from seawall.onboarding.infer.notes import load_time_candidates, looks_personal
from seawall.onboarding.infer.profile import FORMATS, PERSONAL, ColumnProfile, Day, History, TableProfile


def test_personal_names():
    personal = (
        "email billingEmail2 PHONE_NUMBER firstname customer_name date_of_birth ip_address SSN name zip"
    )
    others = "status shipped_at description product_name page_views customer_id is_mobile amount usage"
    assert [
        name for name in f"{personal} {others}".split() if looks_personal(name, "crm.t")
    ] == personal.split()
    assert not looks_personal("name", "shop.raw_products")


def test_personal_content():
    personal = ["see a.b@c.io\nsoon", "+44 20 7946 0958", "(415) 555-0132", "415-555-0132", "020 7946 0958"]
    personal += ["078-05-1120", "4111 1111 1111 1111", "DE89370400440532013000", "192.0.2.1", "2001:db8::1"]
    others = ["2031-04-09", "2031-04-09T10:11:12+02:00", "01-02-2031", "1900000000000", "12.50", "JAF-001"]
    rng = random.Random(1)
    others += [
        "-".join("".join(rng.choices("0123456789abcdef", k=n)) for n in (8, 4, 4, 4, 12)) for _ in range(5000)
    ]
    assert [text for text in personal + others if re.fullmatch(PERSONAL, text, re.DOTALL)] == personal


def test_only_epochs_overlap_another_format():
    rng = random.Random(2)
    pieces = ["2031", "-", "04", "09", ".", "/", " ", "T", "10:11", "1900000000", "000", "{", "}", "true"]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 6)))
        assert sum(bool(re.fullmatch(p, text)) for name, p in FORMATS.items() if "epoch" not in name) <= 1


def test_a_loaders_column_is_the_likeliest_load_time():
    names = ["shipped_at", "updated_at", "createdAt", "_fivetran_synced", "expires_at"]
    assert load_time_candidates(names) == ["_fivetran_synced", "createdAt", "updated_at"]


@pytest.mark.parametrize(
    ("catalog", "written"),
    [("numeric(8,2)", "numeric(8,2)"), ("ltree[]", '"ltree"[]'), ("h AS STRUCT(p point)", "struct")],
)
def test_types(catalog, written):
    assert written_type(catalog, "postgres") == written


def test_file_names_are_safe_and_distinct():
    stems = [file_stem(name) for name in ("a/b", "a\\b", "a_b", "../a", ".a", "con.a", "é", "è", "x" * 300)]
    assert len(set(stems)) == len(stems)
    assert all(re.fullmatch(r"(?!con\.)\w[\w.-]{0,120}", stem, re.ASCII) for stem in stems)


def test_columns_alone_make_a_contract():
    contract = draft_contract("s.t", [Column("id", "integer", False), Column("email", "text")], "postgres")
    found = [(field.nullable, field.sensitivity, field.observed_null_rate) for field in contract.fields]
    assert found == [(False, None, None), (True, "personal", None)]
    assert contract.quality_gates == ()


@pytest.mark.parametrize("volume", [20, 200, 5000])
def test_thresholds_leave_room_for_the_next_month(volume):
    rng, alarms, runs = random.Random(volume), 0, 20
    for _ in range(runs):
        days = []
        for number in range(60):
            usual = volume * (0.4 if number % 7 > 4 else 1)
            rows = max(round(rng.gauss(usual, usual**0.5 + usual * 0.05)), 1)
            nulls = sum(rng.random() < 0.05 for _ in range(rows))
            days.append(Day(date(2031, 1, 1) + timedelta(number), rows, {"n": nulls}, {}))
        past = tuple(days[:30])
        rows, nulls = sum(day.rows for day in past), sum(day.null_counts["n"] for day in past)
        profile = TableProfile(
            rows, {"n": ColumnProfile(rows, rows - nulls)}, History("at", True, past, past)
        )
        contract = draft_contract("s.t", [Column("n", "integer")], "duckdb", profile)
        limits = {gate.check: gate.threshold for gate in contract.quality_gates}
        low, high = map(float, re.findall(r"[\d.]+", limits["row_count_within_baseline"]))
        for number, day in enumerate(days[30:], 30):
            ratio = day.rows / median(other.rows for other in days[number - 28 : number : 7])
            alarms += not low <= ratio <= high or day.null_counts["n"] / day.rows > limits["null_rate"]
        assert limits["null_rate"] < 0.8
        assert volume < 5000 or low > 0.5
    assert alarms / (30 * runs) < 0.01


@pytest.mark.parametrize(("swing", "band"), [(0, "0.60_to_2.00"), (4, "0.10_to_3.00")])
def test_the_floor_of_a_small_table_is_above_an_empty_day_and_follows_its_noise(swing, band):
    counts = [24 + swing * (number % 3 - 1) for number in range(20)]
    days = tuple(Day(date(2031, 1, 1) + timedelta(n), rows, {}, {}) for n, rows in enumerate(counts))
    profile = TableProfile(480, {}, History("at", True, days, days))
    volume = draft_contract("s.t", [Column("n", "integer")], "duckdb", profile).quality_gates[0]
    assert volume.threshold == f"{band}_of_dow_baseline"
