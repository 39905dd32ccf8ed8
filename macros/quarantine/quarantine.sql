{# Sets a measured table's bad rows aside, and leaves its row filter for seawall.source(). Each failing row rule's measurement is
   marked `is_quarantining`, or else says why the table is held. Returns what the source's certification needs. #}
{% macro quarantine_rows(subject, table, rules, rows, limit) %}
    {% set state, relation = seawall.run_state(), seawall.quarantine_relation(subject.source_id) %}
    {% set row_rules = rules | selectattr("judges_rows") | list %}
    {% set measurements = rows | selectattr("gate_name", "in", row_rules | map(attribute="name") | list) | selectattr("row_count") | list %}
    {% set failing = seawall.failing_measurements(measurements) %}
    {% set row_filter = {"table": table, "rules": seawall.enforced_rules(row_rules, measurements, failing), "has_bad_rows": failing | length > 0} %}
    {% do state.setdefault("row_filters", {}).update({subject.source_id: row_filter}) if row_filter.rules %}
    {# A rule that could not run may still be broken by the rows that it set aside. #}
    {% set is_unsure = rows | selectattr("mode", "eq", "block") | selectattr("is_unrun") | list | length > 0 %}
    {% if not failing %}
        {% set is_released = subject.source_id in seawall.sources_with_kept_rows() and not is_unsure
            and not seawall.is_overtaken(subject, table) and seawall.release_rows(relation) %}
        {% do return({"kept_row_count": 0} if is_released else {}) %}
    {% endif %}

    {# The scan's counts often show that there are too many, and then nothing more is read. #}
    {% set totals, bad = table.totals, {"total": failing | map(attribute="measured_value") | max | int, "recent": 0} %}
    {% set is_lifted = seawall.hold_may_be_lifted(subject.source_id) %}
    {% if is_lifted or not seawall.share_excess(bad, totals, limit) %}
        {% set most = none if is_lifted else {"total": (totals.total * (limit + 1e-12)) | int, "recent": (totals.recent * (limit + 1e-12)) | int} %}
        {% set bad = seawall.keep_bad_rows(row_filter, relation, most, subject.contract_version, seawall.is_overtaken(subject, table)) %}
    {% endif %}
    {% set excess = seawall.share_excess(bad, totals, limit) if bad else none %}
    {% set is_kept = bad and (is_lifted or not excess) %}

    {% for row in failing %}
        {% do row.update({"is_quarantining": is_kept and not excess or false, "finding": row.finding ~ ". " ~ (
            excess or ("Those rows are quarantined" if is_kept else "The warehouse refused to copy them to quarantine, and dbt.log has the error")
        )}) %}
    {% endfor %}
    {% if not is_kept %} {% do return({"has_unkept_rows": true}) %} {% endif %}
    {% do seawall.say(subject.source_id ~ " has " ~ seawall.counted(bad.total, "row") ~ " in quarantine: " ~ relation) %}
    {% do return({"kept_row_count": bad.total, "quarantine_table": relation}) %}
{% endmacro %}


{# Whether the log has a later scan of the source than this run's, which then has the last word on its rows. #}
{% macro is_overtaken(subject, table) %}
    {% set query %}
        select count(*) as later
        from {{ seawall.log_relations().gate_results }} as logged
        where
            source_id = {{ seawall.literal(subject.source_id) }}
            and layer = 'raw'
            and scanned_at > {{ seawall.timestamp_literal(table.totals.scanned_at) }}
            and scanned_at <= {{ seawall.dialect("now") }}
    {% endset %}
    {% do return(seawall.fetch(query)[0].later > 0) %}
{% endmacro %}


{# Says that too many rows are bad, if so. The gate_window counts by itself too: a long history would hide a bad load. #}
{% macro share_excess(bad, totals, limit) %}
    {% for span, words in {"total": " rows", "recent": " recent rows"}.items() if totals[span] and bad[span] / totals[span] > limit + 1e-12 %}
        {% do return(
            "At least " ~ seawall.with_commas(bad[span]) ~ " of " ~ seawall.with_commas(totals[span]) ~ words ~ " are bad, which is above max_quarantine_share ("
            ~ modules.re.sub("[.]0$", "", (limit * 100) | float | round(4) | string) ~ "%)"
        ) %}
    {% endfor %}
    {% do return(none) %}
{% endmacro %}


{# Under an override or an acceptance the models build past the share, so the rows that they miss must be kept. #}
{% macro hold_may_be_lifted(source_id) %}
    {% set state, log = seawall.run_state(), seawall.log_relations() %}
    {% if "lifted_sources" not in state %}
        {% set accepted = seawall.fetch(
            "select distinct source_id from (" ~ seawall.accepted_gate_failures(log.events, log.actions) ~ ") as accepted where change_kind = 'gate_failure'"
        ) %}
        {% set overridden = seawall.current_holds().gate_events | selectattr("topic", "eq", "override") | list %}
        {% do state.update({"lifted_sources": (accepted + overridden) | map(attribute="source_id") | list}) %}
    {% endif %}
    {% do return(source_id in state.lifted_sources) %}
{% endmacro %}


{# The sources whose quarantine table had unreleased rows when it was last written. #}
{% macro sources_with_kept_rows() %}
    {% set state = seawall.run_state() %}
    {% if "sources_with_kept_rows" not in state %}
        {% set query %}
            select source_id
            from {{ seawall.log_relations().certifications }} as certifications
            where kept_row_count is not null
            group by source_id
            having max(case when kept_row_count > 0 then check_number end) >= max(check_number)
        {% endset %}
        {% do state.update({"sources_with_kept_rows": seawall.fetch(query) | map(attribute="source_id") | list}) %}
    {% endif %}
    {% do return(state.sources_with_kept_rows) %}
{% endmacro %}
