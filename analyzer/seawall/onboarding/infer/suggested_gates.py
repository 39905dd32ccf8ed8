"""Gates in observe mode, each with room for what the profile shows to be ordinary."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import StatisticsError, correlation, fmean, median, stdev
from typing import Any

from seawall.contracts.definitions import Gate
from seawall.contracts.values import rounded_up
from seawall.onboarding.infer.notes import is_about_time, is_category, is_identifier, words
from seawall.onboarding.infer.profile import DATES, EPOCHS, ColumnProfile, Day, History, Kind, TableProfile

LEAST_ROWS = 30
"""Fewer show nothing about what is ordinary."""
_SIGMAS = 4
_FALSE_SHIFTS_A_DAY = 0.01
_WEEK = 7
_DAY_MINUTES = 24 * 60
_ROWS_PER_VALUE = 10
_ROWS_TO_TRUST_UNIQUENESS = 1000


def suggest_gates(profile: TableProfile, kinds: Mapping[str, Kind], key: str | None) -> Iterator[Gate]:
    """`kinds` has the contract's columns."""
    if profile.rows < LEAST_ROWS:
        return
    history = profile.history
    # A table that nothing has loaded for a month is measured as a whole.
    if history is not None and not history.busy_days:
        history = None
    yield _volume(history.whole_days if history else ())
    if history:
        yield Gate(name="freshness", check="freshness", threshold=rounded_up(_allowed_age(history)))
    measured = {name: c for name in kinds if (c := profile.columns.get(name)) and c.filled}
    closed = {name for name, column in measured.items() if _is_closed_set(name, kinds[name], column)}
    days = history.whole_days if history else ()
    shifts = {name: z for name in measured.keys() - closed if (z := _allowed_shift(name, days))}
    for name, column in measured.items():
        if name == key or (
            is_identifier(name) and column.is_unique and column.rows >= _ROWS_TO_TRUST_UNIQUENESS
        ):
            yield _of_column(name, "unique")
        yield from _null_rate(name, column, history)
        if name in closed:
            # With no values, the gate learns them from its own history.
            yield _of_column(name, "accepted_values", values=column.values)
        elif name in shifts:
            warn, block = shifts[name], max(shifts[name] * 1.5, _rare_shift(len(shifts)))
            yield _of_column(name, "distribution_z_shift", warn_threshold=warn, block_threshold=block)


def _of_column(name: str, kind: str, **settings: Any) -> Gate:
    return Gate(name=f"{name}_{kind}", check=kind, columns=(name,), **settings)


def _volume(days: Sequence[Day]) -> Gate:
    low, high = 0.5, 2.0
    compared = []
    for day in days:
        peers = [other.rows for other in days if other is not day and (other.day - day.day).days % _WEEK == 0]
        if peers and (usual := median(peers)):
            compared.append((day.rows / usual, math.sqrt((1 + 1 / len(peers)) / usual)))
    # Rows that come by a schedule vary far less than rows that come by chance, as two weeks can show.
    seen = 2 * stdev(ratio for ratio, _ in compared) if len(compared) >= 2 * _WEEK else math.inf
    ratios = []
    for ratio, by_chance in compared:
        noise = _SIGMAS * min(by_chance, seen)
        # A count's noise shrinks with it, so a quiet day stays well above an empty one.
        quietest = max(1 - noise / 2, 0) ** 2
        ratios += [0.8 * ratio, 1.25 * ratio, quietest, 1 + 1.5 * noise]
    if ratios:
        # A steady table gets a floor that half of its usual volume falls through.
        low, high = max(min(0.6, *ratios), 0), max(high, *ratios)
    bounds = f"{math.floor(round(low * 20, 6)) / 20:.2f}_to_{math.ceil(high * 4) / 4:.2f}"
    kind = "row_count_within_baseline"
    return Gate(name=kind, check=kind, threshold=f"{bounds}_of_dow_baseline")


def _allowed_age(history: History) -> float:
    gap, age = history.longest_gap_minutes or 0, history.age_minutes or 0
    if not history.is_arrival_time:
        gap += _DAY_MINUTES
    elif len(history.whole_days) < 2:
        gap = max(gap, _DAY_MINUTES)
    # The longest of a month's random gaps is often passed in the next, but seldom by half.
    return max(1.5 * gap, 1.5 * age, 60)


def _null_rate(name: str, column: ColumnProfile, history: History | None) -> Iterator[Gate]:
    limit, warning = _null_limits(name, column, history.busy_days if history else ())
    if limit < 1:
        # A row with no load time is in no window.
        window = _latest_load(history) if history and name != history.column else None
        warn = warning if warning < limit else None
        yield _of_column(name, "null_rate", threshold=limit, warn_threshold=warn, window=window)


def _latest_load(history: History) -> str:
    """A span that holds a day of rows, or the last load. Over a whole table, a day's nulls would not show."""
    delay = 0 if history.is_arrival_time else history.age_minutes or 0
    return rounded_up(max(history.longest_gap_minutes or 0, _DAY_MINUTES) + delay)


def _null_limits(name: str, column: ColumnProfile, days: Sequence[Day]) -> tuple[float, float]:
    """Where to fail, and where to warn."""
    rate = column.null_rate or 0
    sizes = sorted(day.rows for day in days) or [column.rows]
    small_day = sizes[len(sizes) // 10]
    if not rate:
        # No null in n rows is still likely at a true rate of 3/n. On a small day, one null is a large share.
        limit = _up_to_percent(min(max(3 / column.rows, 0.01), 0.1))
        by_chance = _by_chance(min(3 / column.rows, 0.1), small_day) if days else 0
        return max(limit, _up_to_percent(min(by_chance, 0.5))), limit
    worst = max((day.null_counts.get(name, 0) / day.rows for day in days if day.rows >= small_day), default=0)
    by_chance = _by_chance(rate, small_day)
    limit = _up_to_percent(max(by_chance, worst + min(worst, 1 - worst) / 2, rate + min(rate, 1 - rate) / 2))
    # Nulls that come in bursts have a cause outside the data, and a month's worst burst is not a year's.
    return (max(limit, _up_to_percent((1 + worst) / 2)) if worst > by_chance else limit), limit


def _by_chance(rate: float, rows: int) -> float:
    return rate + _SIGMAS * math.sqrt(rate * (1 - rate) / rows) + 1 / rows


def _up_to_percent(rate: float) -> float:
    return math.ceil(round(rate * 100, 6)) / 100


def _is_closed_set(name: str, kind: Kind, column: ColumnProfile) -> bool:
    if not column.is_small_set or column.is_personal or is_about_time(name):
        return False
    if column.filled < _ROWS_PER_VALUE * (column.distinct or 0):
        return False
    is_quantity = kind == "integer" or any(form in column.formats for form in ("integer", "decimal"))
    is_open = any(form in column.formats for form in (*DATES, *EPOCHS, "uuid", "json"))
    return not is_open and (is_category(name) or not is_quantity)


def _allowed_shift(name: str, days: Sequence[Day]) -> float | None:
    means = [day.means[name] for day in days if name in day.means]
    # A number such as `response_time` is a duration. If it is a moment, it trends.
    is_calendar = is_about_time(name) and not words(name).endswith("time")
    if len(means) < _WEEK or is_identifier(name) or is_category(name) or is_calendar:
        return None
    try:
        # A counter or a running total leaves its past behind every day.
        if abs(correlation(range(len(means)), means)) > 0.8:
            return None
    except (StatisticsError, OverflowError):
        pass
    scores = [0.0]
    for index, mean in enumerate(means):
        others = means[:index] + means[index + 1 :]
        if spread := stdev(others):
            scores.append(abs(mean - fmean(others)) / spread)
    return float(max(_SIGMAS, math.ceil(1.25 * max(scores))))


def _rare_shift(gate_count: int) -> float:
    """Daily means are seldom normal. Any distribution with one peak passes z at most 4 / 9z² of the time
    (Vysochanskij and Petunin), and the table's gates share one allowance."""
    return float(math.ceil(math.sqrt(4 * gate_count / (9 * _FALSE_SHIFTS_A_DAY))))
