"""Gates in observe mode, each with room for what the profile shows to be ordinary."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import StatisticsError, correlation, fmean, median, stdev

from seawall.core.definitions import Gate
from seawall.onboarding.column_names import is_about_time, is_category, is_identifier
from seawall.onboarding.profile import ColumnProfile, Day, History, Kind, TableProfile
from seawall.onboarding.text_patterns import DATES, EPOCHS

_SIGMAS = 4
_WEEK = 7
_DAY_MINUTES = 24 * 60
_ROWS_PER_VALUE = 10
_ROWS_TO_TRUST_UNIQUENESS = 1000


def suggest_gates(profile: TableProfile, kinds: Mapping[str, Kind], key: str | None) -> Iterator[Gate]:
    """`kinds` has the contract's columns."""
    history = profile.history
    # A table that nothing has loaded for a month is measured as a whole.
    if history is not None and not history.busy_days:
        history = None
    if profile.rows:
        yield _volume(history.whole_days if history else ())
    if history:
        yield Gate(name="freshness", check="freshness", threshold=rounded_up(_allowed_age(history)))
    for name, kind in kinds.items():
        if (column := profile.columns.get(name)) is None or not column.filled:
            continue
        if name == key or (
            is_identifier(name) and column.is_unique and column.rows >= _ROWS_TO_TRUST_UNIQUENESS
        ):
            yield Gate(name=f"{name}_unique", check="unique", columns=(name,))
        if (limit := _null_limit(name, column, history.busy_days if history else ())) < 1:
            yield Gate(name=f"{name}_null_rate", check="null_rate", columns=(name,), threshold=limit)
        if _is_closed_set(name, kind, column):
            check = "accepted_values"
            yield Gate(name=f"{name}_{check}", check=check, columns=(name,), values=column.values)
        elif history and (z_score := _allowed_shift(name, history.whole_days)):
            check = "distribution_z_shift"
            yield Gate(
                name=f"{name}_{check}",
                check=check,
                columns=(name,),
                warn_threshold=z_score,
                block_threshold=z_score * 1.5,
            )


def rounded_up(minutes: float) -> str:
    if minutes <= 180:
        return f"{max(math.ceil(minutes / 5), 1) * 5} minutes"
    return f"{math.ceil(minutes / 60)} hours" if minutes <= 96 * 60 else f"{math.ceil(minutes / 1440)} days"


def _volume(days: Sequence[Day]) -> Gate:
    low, high = 0.5, 2.0
    ratios = []
    for day in days:
        peers = [other.rows for other in days if other is not day and (other.day - day.day).days % _WEEK == 0]
        if peers and (usual := median(peers)):
            noise = _SIGMAS * math.sqrt((1 + 1 / len(peers)) / usual)
            # A count's noise shrinks with it, so a quiet day stays well above an empty one.
            quietest = max(1 - noise / 2, 0) ** 2
            ratios += [0.8 * day.rows / usual, 1.25 * day.rows / usual, quietest, 1 + 1.5 * noise]
    if ratios:
        # A steady table gets a floor that half of its usual volume falls through.
        low, high = max(min(0.6, *ratios), 0), max(high, *ratios)
    bounds = f"{math.floor(round(low * 20, 6)) / 20:.2f}_to_{math.ceil(high * 4) / 4:.2f}"
    check = "row_count_within_baseline"
    return Gate(name=check, check=check, threshold=f"{bounds}_of_dow_baseline")


def _allowed_age(history: History) -> float:
    gap, age = history.longest_gap_minutes or 0, history.age_minutes or 0
    if not history.is_arrival_time:
        gap += _DAY_MINUTES
    elif len(history.whole_days) < 2:
        gap = max(gap, _DAY_MINUTES)
    # The longest of a month's random gaps is often passed in the next, but seldom by half.
    return max(1.5 * gap, 1.5 * age, 60)


def _null_limit(name: str, column: ColumnProfile, days: Sequence[Day]) -> float:
    rate = column.null_rate or 0
    if not rate:
        # No null in n rows is still likely at a true rate of 3/n.
        return _up_to_percent(min(max(3 / column.rows, 0.01), 0.1))
    sizes = sorted(day.rows for day in days) or [column.rows]
    small_day = sizes[len(sizes) // 10]
    worst = max((day.null_counts.get(name, 0) / day.rows for day in days if day.rows >= small_day), default=0)
    by_chance = rate + _SIGMAS * math.sqrt(rate * (1 - rate) / small_day) + 1 / small_day
    return _up_to_percent(max(by_chance, worst + min(worst, 1 - worst) / 2, rate + min(rate, 1 - rate) / 2))


def _up_to_percent(rate: float) -> float:
    return math.ceil(round(rate * 100, 6)) / 100


def _is_closed_set(name: str, kind: Kind, column: ColumnProfile) -> bool:
    if not column.values or column.filled < _ROWS_PER_VALUE * len(column.values) or is_about_time(name):
        return False
    is_quantity = kind == "integer" or any(form in column.formats for form in ("integer", "decimal"))
    is_open = any(form in column.formats for form in (*DATES, *EPOCHS, "uuid", "json"))
    return not is_open and (is_category(name) or not is_quantity)


def _allowed_shift(name: str, days: Sequence[Day]) -> float | None:
    means = [day.means[name] for day in days if name in day.means]
    if len(means) < _WEEK or is_identifier(name) or is_category(name) or is_about_time(name):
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
