import json

from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.web.report.charts import PLOT_HEIGHT, Column, ColumnChart, Series, count_step, duration_step
from seawall.web.report.packing import Shared, to_script_json

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
values = st.lists(st.none() | st.floats(0, 1e7), min_size=2, max_size=2)


@seeded
@given(
    st.lists(values, min_size=1, max_size=30),
    st.sampled_from([count_step, duration_step]),
    st.integers(0, 500),
)
def test_the_axis_has_few_ticks_and_holds_every_column_and_the_limit(stacks, step_for, limit):
    columns = [Column("", stack) for stack in stacks]
    chart = ColumnChart("", "", [Series("a", "a"), Series("b", "b")], columns, str, step_for, limit)

    assert 2 <= len(chart.ticks) <= 4
    assert 0 <= chart.y(limit) <= PLOT_HEIGHT
    for column in columns:
        segments = chart.segments(column)
        assert len(segments) == sum(value is not None for value in column.values)
        assert all(segment.height >= 2 and segment.y >= -4 for segment in segments)


@seeded
@given(st.lists(st.text() | st.sampled_from(["</script>", "<!--<script>"])))
def test_shared_values_read_back_and_cannot_end_their_script_element(texts):
    shared = Shared()
    numbers = list(map(shared, texts))
    written = to_script_json(shared.values)

    assert "<" not in written
    assert [json.loads(written)[number] for number in numbers] == texts
    assert len(shared.values) == len(set(texts))
