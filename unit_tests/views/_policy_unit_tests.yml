unit_tests:
  - name: the_registry_is_the_newest_entry_with_defaults
    model: int_seawall__sources
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('stg_seawall__sources')
        rows:
          - {source_id: unregistered, revision: 1, is_watched: true}
          - {source_id: promoted, revision: 1, is_watched: true, slo_tier: 3}
          - {source_id: promoted, revision: 2, is_watched: true, slo_tier: 2, kind: vendor, contract_id: v2}
          - {source_id: own_poll, revision: 1, is_watched: true, slo_tier: 1, poll_minutes: 2}
          - {source_id: invalid_tier, revision: 1, is_watched: true, problems: slo_tier is 7}
          - {source_id: removed, revision: 1, is_watched: true}
          - {source_id: removed, revision: 2, is_watched: false}
      - input: ref('stg_seawall__contracts')
        rows: [{contract_id: v1, contract_version: "1.1"}, {contract_id: v2, contract_version: "1.10"}]
    expect:
      format: csv
      rows: |
        source_id,slo_tier,kind,poll_minutes,slo_minutes,contract_version
        unregistered,3,internal,240,,
        promoted,2,vendor,60,240,1.10
        own_poll,1,internal,2,30,
        invalid_tier,1,internal,5,30,

  - name: written_rules_win_over_the_kind_and_then_the_tier
    description: Each expected rule covers one kind of change, or the rest of a class.
    model: int_seawall__policies
    config: *own_project_only
    given:
      - input: ref('int_seawall__sources')
        rows:
          - {source_id: tier_1, slo_tier: 1, kind: internal}
          - {source_id: tier_2, slo_tier: 2, kind: internal}
          - {source_id: tier_3, slo_tier: 3, kind: internal}
          - {source_id: vendor, slo_tier: 3, kind: vendor}
          - {source_id: external, slo_tier: 3, kind: external}
          - source_id: written
            slo_tier: 1
            kind: external
            drift_policy: alert_continue
            on_column_drop: pause_and_alert
            on_type_change: pause_and_alert
          - source_id: each_key
            slo_tier: 3
            kind: internal
            on_column_add: alert_continue
            on_column_rename: pause_and_alert
            on_type_change: pause_and_alert
            on_type_widen: alert_continue
            on_nullability_change: pause_and_alert
            on_column_reorder: alert_continue
            on_table_drop: pause_and_alert
          - {source_id: migrate_all, slo_tier: 1, kind: internal, drift_policy: auto_migrate, on_column_drop: auto_migrate}
          - {source_id: invalid, slo_tier: 3, kind: internal, on_column_add: auto_migrate, problems: unknown key}
    expect:
      format: sql
      rows: |
        with
            kinds as (
                select * from (values
                    ('column_add', 'additive'),
                    ('column_reorder', 'non_breaking'), ('type_widen', 'non_breaking'), ('not_null_added', 'non_breaking'),
                    ('type_break', 'breaking'), ('not_null_dropped', 'breaking'), ('column_drop', 'breaking'),
                    ('certain_rename', 'breaking'), ('likely_rename', 'breaking'), ('table_drop', 'breaking'),
                    ('access_lost', 'breaking'), ('contract_mismatch', 'breaking')
                ) as kinds (change_kind, change_class)
            ),
            rules as (
                select * from (values
                    ('tier_1',      'additive',         'auto_migrate',    'tier 1 default'),
                    ('tier_1',      'non_breaking',     'alert_continue',  'tier 1 default'),
                    ('tier_1',      'breaking',         'pause_and_alert', 'tier 1 default'),
                    ('tier_2',      'additive',         'auto_migrate',    'tier 2 default'),
                    ('tier_2',      'non_breaking',     'alert_continue',  'tier 2 default'),
                    ('tier_2',      'breaking',         'pause_and_alert', 'tier 2 default'),
                    ('tier_3',      'additive',         'auto_migrate',    'tier 3 default'),
                    ('tier_3',      'non_breaking',     'auto_migrate',    'tier 3 default'),
                    ('tier_3',      'breaking',         'alert_continue',  'tier 3 default'),
                    ('vendor',      'additive',         'auto_migrate',    'tier 3 default'),
                    ('vendor',      'non_breaking',     'alert_continue',  'vendor default'),
                    ('vendor',      'breaking',         'pause_and_alert', 'vendor default'),
                    ('external',    'additive',         'auto_migrate',    'tier 3 default'),
                    ('external',    'non_breaking',     'alert_continue',  'external default'),
                    ('external',    'breaking',         'pause_and_alert', 'external default'),
                    ('external',    'type_widen',       'pause_and_alert', 'external default'),
                    ('written',     'additive',         'auto_migrate',    'tier 1 default'),
                    ('written',     'non_breaking',     'alert_continue',  'drift_policy'),
                    ('written',     'breaking',         'alert_continue',  'drift_policy'),
                    ('written',     'column_drop',      'pause_and_alert', 'on_column_drop'),
                    ('written',     'type_break',       'pause_and_alert', 'on_type_change'),
                    ('written',     'type_widen',       'pause_and_alert', 'on_type_change'),
                    ('each_key',    'breaking',         'alert_continue',  'tier 3 default'),
                    ('each_key',    'column_add',       'alert_continue',  'on_column_add'),
                    ('each_key',    'certain_rename',   'pause_and_alert', 'on_column_rename'),
                    ('each_key',    'likely_rename',    'pause_and_alert', 'on_column_rename'),
                    ('each_key',    'type_break',       'pause_and_alert', 'on_type_change'),
                    ('each_key',    'type_widen',       'alert_continue',  'on_type_widen'),
                    ('each_key',    'not_null_added',   'pause_and_alert', 'on_nullability_change'),
                    ('each_key',    'not_null_dropped', 'pause_and_alert', 'on_nullability_change'),
                    ('each_key',    'column_reorder',   'alert_continue',  'on_column_reorder'),
                    ('each_key',    'table_drop',       'pause_and_alert', 'on_table_drop'),
                    ('migrate_all', 'additive',         'auto_migrate',    'tier 1 default'),
                    ('migrate_all', 'non_breaking',     'auto_migrate',    'drift_policy'),
                    ('migrate_all', 'breaking',         'pause_and_alert', 'tier 1 default'),
                    ('migrate_all', 'not_null_dropped', 'auto_migrate',    'drift_policy'),
                    ('migrate_all', 'certain_rename',   'auto_migrate',    'drift_policy'),
                    ('invalid',     'additive',         'pause_and_alert', 'invalid registry entry'),
                    ('invalid',     'non_breaking',     'pause_and_alert', 'invalid registry entry'),
                    ('invalid',     'breaking',         'pause_and_alert', 'invalid registry entry')
                ) as rules (source_id, covers, action, policy_rule)
            )
        select rules.source_id, kinds.change_kind, cast(null as text) as kept_pauses, rules.action, rules.policy_rule
        from kinds
        inner join rules on rules.covers in (kinds.change_kind, kinds.change_class)
        left join rules as own on rules.source_id = own.source_id and kinds.change_kind = own.covers
        where rules.covers = coalesce(own.covers, kinds.change_class)
        union all
        select distinct source_id, 'gate_failure', cast(null as text), 'pause_and_alert', 'gate in block mode' from rules
        union all
        select distinct source_id, 'rows_quarantined', cast(null as text), 'alert_continue', 'on_gate_failure' from rules
