unit_tests:
  - name: an_event_pauses_under_todays_registry_until_it_is_resolved
    model: int_seawall__unresolved_events
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - &events
        input: ref('stg_seawall__events')
        rows:
          - {event_id: untouched, source_id: strict, change_kind: type_break}
          - {event_id: acknowledged_twice, source_id: strict, change_kind: type_break}
          - {event_id: resolved_twice, source_id: strict, change_kind: type_break}
          - {event_id: resolved_unacknowledged, source_id: strict, change_kind: type_break}
          - {event_id: only_alerts, source_id: strict, change_kind: type_widen}
          - {event_id: keeps_a_pause, source_id: strict, change_kind: type_widen, inherited_kind: type_break}
          - {event_id: policy_relaxed, source_id: lenient, change_kind: type_break, action: pause_and_alert}
          - {event_id: policy_tightened, source_id: strict, change_kind: type_break, action: alert_continue}
          - {event_id: kept, source_id: relaxed_by_an_old_checkout, change_kind: type_break}
          - {event_id: kept_for_it, source_id: relaxed_by_an_old_checkout, change_kind: type_widen, inherited_kind: type_break}
          - {event_id: came_later, source_id: relaxed_by_an_old_checkout, change_kind: type_break}
      - &actions
        input: ref('stg_seawall__actions')
        format: csv
        rows: |
          event_id,action,acted_at,acted_by,resolution
          acknowledged_twice,ack,2031-04-07 09:00:00,ana,
          acknowledged_twice,ack,2031-04-07 08:00:00,bo,
          resolved_twice,ack,2031-04-07 08:00:00,ana,
          resolved_twice,resolve,2031-04-07 09:00:00,seawall,reverted
          resolved_twice,resolve,2031-04-07 10:00:00,ana,accepted
          resolved_unacknowledged,resolve,2031-04-07 09:00:00,ana,accepted
      - input: ref('int_seawall__policies')
        rows:
          - {source_id: strict, change_kind: type_break, action: pause_and_alert}
          - {source_id: strict, change_kind: type_widen, action: alert_continue}
          - {source_id: lenient, change_kind: type_break, action: alert_continue}
          - {source_id: relaxed_by_an_old_checkout, change_kind: type_break, action: alert_continue, kept_pauses: kept}
    expect:
      format: csv
      rows: |
        event_id,pausing_kind
        untouched,type_break
        acknowledged_twice,type_break
        only_alerts,
        keeps_a_pause,type_break
        policy_relaxed,
        policy_tightened,type_break
        kept,type_break
        kept_for_it,type_break
        came_later,

  - name: an_events_first_acknowledgement_and_resolution_count
    model: int_seawall__event_states
    config: *own_project_only
    given: [*events, *actions]
    expect:
      format: csv
      rows: |
        event_id,status,acknowledged_by,resolution
        untouched,open,,
        acknowledged_twice,acknowledged,bo,
        resolved_twice,resolved,ana,reverted
        resolved_unacknowledged,resolved,,accepted
        only_alerts,open,,
        keeps_a_pause,open,,
        policy_relaxed,open,,
        policy_tightened,open,,
        kept,open,,
        kept_for_it,open,,
        came_later,open,,

  - name: each_kind_of_change_has_a_type_a_class_and_a_summary
    model: int_seawall__event_states
    config: *own_project_only
    given:
      - {input: ref('stg_seawall__actions'), rows: []}
      - input: ref('stg_seawall__events')
        format: csv
        rows: |
          change_kind,old_column_name,column_name,old_type,new_type,new_is_nullable
          column_add,,to.zip,,text,
          column_reorder,,,,,
          type_widen,,fee,int,bigint,
          not_null_added,,fee,,,false
          type_break,,fee,int,text,
          not_null_dropped,,fee,,,true
          column_drop,,fee,int,,
          certain_rename,fee,cost,int,int,true
          likely_rename,fee,due,int,int,true
          table_drop,,,,,
          access_lost,,,,,
          contract_mismatch,,,,,
          contract_mismatch,,fee,int,,
          contract_mismatch,,fee,,text,
          contract_mismatch,,fee,int,text,
    expect:
      format: csv
      rows: |
        change_type,change_class,summary
        column_add,additive,to.zip added (text)
        column_reorder,non_breaking,columns reordered
        type_change,non_breaking,fee changed from int to bigint
        nullability_change,non_breaking,fee is now NOT NULL
        type_change,breaking,fee changed from int to text
        nullability_change,breaking,fee now allows nulls
        column_drop,breaking,fee dropped (was int)
        column_rename,breaking,fee renamed to cost
        column_rename,breaking,fee renamed to due
        table_drop,breaking,table dropped
        access_lost,breaking,table can no longer be read
        contract_mismatch,breaking,table is under contract but missing
        contract_mismatch,breaking,fee is in the contract but missing
        contract_mismatch,breaking,"fee is not in the contract, which allows no other columns"
        contract_mismatch,breaking,fee is text but the contract says int

  - name: a_resolved_event_is_not_open
    model: int_seawall__open_events
    config: *own_project_only
    given:
      - input: ref('stg_seawall__events')
        rows:
          - {event_id: untouched, source_id: strict, change_kind: type_break}
          - {event_id: acknowledged, source_id: strict, change_kind: type_widen}
          - {event_id: resolved, source_id: strict, change_kind: type_break}
      - input: ref('stg_seawall__actions')
        rows:
          - {event_id: acknowledged, action: ack}
          - {event_id: resolved, action: ack}
          - {event_id: resolved, action: resolve}
      - input: ref('int_seawall__policies')
        rows: [{source_id: strict, change_kind: type_break, action: pause_and_alert}]
    expect:
      format: csv
      rows: |
        event_id,status,pausing_kind
        untouched,open,type_break
        acknowledged,acknowledged,

  - name: one_pausing_event_pauses_its_source
    model: int_seawall__source_states
    config: *own_project_only
    given:
      - {input: ref('int_seawall__clock'), rows: [{now_at: "2031-04-07 12:00:00"}]}
      - {input: ref('stg_seawall__overrides'), rows: []}
      - input: ref('int_seawall__unresolved_events')
        format: csv
        rows: |
          source_id,pausing_kind,detected_at
          mixed,,2031-04-07 07:00:00
          mixed,column_drop,2031-04-07 08:00:00
          mixed,type_break,2031-04-07 09:00:00
          only_alerts,,2031-04-07 08:00:00
    expect:
      format: csv
      rows: |
        source_id,pipeline_status,open_events,pausing_events,paused_since
        mixed,paused,3,2,2031-04-07 08:00:00
        only_alerts,degraded,1,0,

  - name: a_pinned_clock_moves_on_with_a_later_check
    model: int_seawall__clock
    config: *own_project_only
    overrides: {env_vars: {SEAWALL_NOW: "2031-04-07T10:30:00+02:00"}}
    given:
      - input: ref('stg_seawall__checks')
        rows:
          - {check_number: 1, stage: completed, checked_at: "2031-04-07 08:00:00"}
          - {check_number: 2, stage: started, checked_at: "2031-04-07 09:00:00"}
          - {check_number: 2, stage: completed, checked_at: "2031-04-07 09:00:00"}
          - {check_number: 3, stage: started, checked_at: "2031-04-07 10:00:00"}
    expect:
      rows: [{now_at: "2031-04-07 09:00:00"}]

  - name: a_check_counts_only_for_the_sources_that_it_covered
    model: int_seawall__last_checks
    config: *own_project_only
    given:
      - input: ref('int_seawall__sources')
        format: csv
        rows: |
          source_id,poll_minutes
          often,0.1
          at_the_limit,5
          hourly,60
          rarely,240
      - input: ref('stg_seawall__checks')
        format: csv
        rows: |
          check_number,stage,checked_at,max_poll_minutes
          1,completed,2031-04-07 06:00:00,
          2,completed,2031-04-07 08:00:00,60
          3,started,2031-04-07 08:30:00,60
          4,completed,2031-04-07 09:00:00,5
          5,completed,2031-04-07 08:59:00,0.1
    expect:
      format: csv
      rows: |
        source_id,completed_at,has_unfinished_check
        often,2031-04-07 08:59:00,false
        at_the_limit,2031-04-07 09:00:00,false
        hourly,2031-04-07 08:00:00,true
        rarely,2031-04-07 06:00:00,false

  - name: a_narrow_check_does_not_complete_a_full_one
    model: int_seawall__last_checks
    config: *own_project_only
    given:
      - input: ref('int_seawall__sources')
        rows: [{source_id: often, poll_minutes: 5}, {source_id: rarely, poll_minutes: 240}]
      - input: ref('stg_seawall__checks')
        format: csv
        rows: |
          check_number,stage,checked_at,max_poll_minutes
          1,completed,2031-04-07 06:00:00,
          2,started,2031-04-07 09:00:00,
          2,completed,2031-04-07 09:00:01,5
    expect:
      format: csv
      rows: |
        source_id,completed_at,has_unfinished_check
        often,2031-04-07 09:00:01,false
        rarely,2031-04-07 06:00:00,true
