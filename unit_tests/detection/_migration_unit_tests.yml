unit_tests:
  - name: the_destinations_own_column_decides_and_is_never_narrowed
    model: int_seawall__migration_plan
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__wanted_migrations')
        format: csv
        rows: |
          event_id,change_kind,column_name,new_type,database_name,schema_name,table_name
          added,column_add,note,decimal(9),d,s,t
          there_in_other_case,column_add,NAME,decimal(9),D,S,T
          there_but_narrower,column_add,name,decimal(30),d,s,t
          widened,type_widen,name,decimal(30),d,s,t
          already_wider,type_widen,name,decimal(10),d,s,t
          other_family,type_widen,name,date,d,s,t
          no_column,type_widen,fee,bigint,d,s,t
          no_table,column_add,note,decimal(9),d,s,gone
          a_view,column_add,note,decimal(9),d,s,v
          hindered,type_widen,code,decimal(30),d,s,t
          hindered_but_done,type_widen,code,decimal(20),d,s,t
      - input: ref('int_seawall__catalog')
        rows:
          - {database_name: d, schema_name: s, table_name: t, column_name: name, data_type: decimal(20)}
          - {database_name: d, schema_name: s, table_name: t, column_name: code, data_type: decimal(20)}
      - input: ref('int_seawall__migration_obstacles')
        rows:
          - {database_name: d, schema_name: s, table_name: v, reason: is a view}
          - {database_name: d, schema_name: s, table_name: t, column_name: code, operation: widen, reason: has a key}
    expect:
      format: csv
      rows: |
        event_id,operation,problem
        added,add,
        there_in_other_case,none,
        there_but_narrower,widen,
        widened,widen,
        already_wider,none,
        other_family,,"s.t.name is decimal(20), and changing it to date could lose values"
        no_column,,s.t has no column fee to widen
        no_table,add,"s.gone does not exist, or this role cannot see it"
        a_view,add,s.v is a view
        hindered,widen,s.t has a key
        hindered_but_done,none,

  - name: an_applied_statement_outranks_later_attempts
    model: int_seawall__migrations
    config: *own_project_only
    given:
      - input: ref('stg_seawall__migrations')
        rows:
          - {event_id: raced, attempt: 1, outcome: applied}
          - {event_id: raced, attempt: 2, outcome: failed}
          - {event_id: retried, attempt: 1, outcome: failed}
          - {event_id: retried, attempt: 2, outcome: started}
    expect:
      rows: [{event_id: raced, outcome: applied}, {event_id: retried, outcome: started}]
