{# What a run knows of a source beside its gates' results. `row_count` is null where the table could not be read, and
   `pause` is drift, gate, curated or overridden. #}
{% macro scan_columns() %}
    {% do return(
        "check_id text, check_number integer, measured_at timestamp, layer text, source_id text, contract_version text, fingerprint text,
        row_count bigint, kept_row_count bigint, has_unkept_rows boolean, quarantine_table text, pause text"
    ) %}
{% endmacro %}


{# A row of the certifications log for each scan. The first reason that applies decides the status. #}
{% macro certifications(scans, results) %}
    {% set reasons = [
        ("is_held and row_count is null", "uncertified", "the table could not be read, and is held"),
        ("row_count is null and tallies.raw_count > 0", "uncertified", "the table could not be read"),
        ("pause = 'drift'", "quarantined", "a schema change holds the table"),
        ("pause = 'gate' and unrun_count > 0 and blocking_count = 0", "uncertified", "a blocking gate could not be run, which holds the table"),
        ("pause = 'gate'", "quarantined", "a blocking gate holds the table"),
        ("unrun_count > 0", "uncertified", "a blocking gate could not be run"),
        ("pause = 'curated'", "uncertified", "a curated gate holds the models after the destination"),
        ("pause = 'overridden'", "uncertified", "its pause is overridden"),
        ("blocking_count > 0", "uncertified", "a blocking gate fails, and that was accepted"),
        ("kept_row_count > 0", "quarantined", "rows that break a blocking gate are set aside"),
        ("pass_count + warn_count + fail_count = 0", "uncertified", "no gate reached a result"),
    ] %}
    {% set definition = seawall.log_tables()["certifications"] %}
    with
        tallies as (
            select
                source_id,
                {% for outcome in ["pass", "warn", "fail", "error", "not_evaluated"] %}
                    count(case when outcome = '{{ outcome }}' then 1 end) as {{ outcome }}_count,
                {% endfor %}
                count(case when layer = 'raw' then 1 end) as raw_count,
                {{ seawall.count_where("mode = 'block' and outcome = 'fail' and not coalesce(is_quarantining, false)") }}
                as blocking_count,
                {{ seawall.count_where("mode = 'block' and is_unrun") }} as unrun_count,
                nullif(
                    {{ seawall.dialect("ordered_concat", "case when outcome = 'fail' then gate_name end", "gate_name") }},
                    ''
                ) as failed_gates
            from {{ results }} as results
            group by source_id
        ),

        scanned as (
            select *, coalesce(pause in ('drift', 'gate'), false) as is_held from {{ scans }} as scans
        )

        {% set conditions = reasons | map("first") | list %}
        {% set withheld = "case when is_held or row_count is null then row_count when has_unkept_rows then null else coalesce(kept_row_count, 0) end" %}
    select
        {{ seawall.select_list(definition, {
            "status": seawall.first_sentence(zip(conditions + ["true"], reasons | map(attribute=1) | list + ["certified"])),
            "reason": seawall.first_sentence(zip(conditions, reasons | map("last") | list)),
            "good_row_count": "case when " ~ withheld ~ " > row_count then 0 else row_count - " ~ withheld ~ " end",
            "quarantined_row_count": withheld,
            "failed_gates": "failed_gates",
            "pass_count": "pass_count",
            "warn_count": "warn_count",
            "fail_count": "fail_count",
            "error_count": "error_count",
            "not_evaluated_count": "not_evaluated_count",
        }, "scanned", seawall.parse_columns(definition)) }}
    from scanned
    inner join tallies on scanned.source_id = tallies.source_id
{% endmacro %}


{# Certifies these sources on `results`, all that this check has of them. After more gates, a source is certified again. #}
{% macro record_certifications(subjects, layer, stamp, results) %}
    {% set holds, rows = seawall.current_holds(), [] %}
    {% for subject in subjects %}
        {% set events = holds.pauses.get(subject.source_id, []) %}
        {% if events | rejectattr("gate_name") | list %} {% set pause = "drift" %}
        {% elif events | rejectattr("curated_destination") | list %} {% set pause = "gate" %}
        {% elif events %} {% set pause = "curated" %}
        {% else %} {% set pause = "overridden" if subject.source_id in holds.overridden else none %}
        {% endif %}
        {% do rows.append(dict(
            dict(subject.get("scan", {}), **stamp), layer=layer, pause=pause,
            source_id=subject.source_id, contract_version=subject.contract_version, fingerprint=subject.fingerprint
        )) %}
    {% endfor %}
    {% for scans in seawall.row_queries(seawall.scan_columns(), rows) %}
        {% do seawall.append_select("certifications", seawall.certifications("(" ~ scans ~ ")", "(" ~ results ~ ")")) %}
    {% endfor %}
{% endmacro %}
