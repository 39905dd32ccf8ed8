unit_tests:
  - name: fresh_findings_open_events_and_supersede_existing_ones
    description: A row with no source is the end of an existing event.
    model: int_seawall__outcomes
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - &revision {input: ref('stg_seawall__checks'), rows: [{revision: 2}]}
      - &clock {input: ref('int_seawall__clock'), rows: [{now_at: "2031-04-07 09:00:00"}]}
      - {input: ref('int_seawall__column_pairs'), rows: []}
      - input: ref('int_seawall__compared_tables')
        rows:
          - {source_id: new, state: present}
          - {source_id: described, state: present}
          - {source_id: accepted_mismatch, state: present}
          - {source_id: changed_again, state: present}
          - {source_id: softened, state: present}
          - {source_id: softened_unpaused, state: present}
          - {source_id: then_dropped, state: present}
          - {source_id: second_change, state: present}
          - {source_id: table_back_broken, state: present}
      - input: ref('int_seawall__findings')
        format: csv
        rows: |
          source_id,column_key,change_kind,is_fresh,is_described
          new,column::fee,type_break,true,false
          new,new:column::note,column_add,true,false
          described,column::fee,type_break,true,true
          accepted_mismatch,field:fee,contract_mismatch,false,false
          changed_again,column::fee,type_break,true,false
          softened,column::fee,type_widen,true,false
          softened_unpaused,column::fee,type_widen,true,false
          then_dropped,column::fee,column_drop,true,false
          second_change,column::fee,type_break,false,false
          second_change,column::fee,not_null_added,true,false
          table_back_broken,column::fee,column_drop,true,false
      - input: ref('int_seawall__open_events')
        format: csv
        rows: |
          source_id,event_id,change_type,column_name,pausing_kind,detected_at
          changed_again,e1,type_change,fee,type_break,2031-04-07 08:00:00
          softened,e2,type_change,fee,type_break,2031-04-07 08:00:00
          softened_unpaused,e3,type_change,fee,,2031-04-07 08:00:00
          then_dropped,e4,type_change,fee,,2031-04-07 08:00:00
          second_change,e5,type_change,fee,type_break,2031-04-07 08:00:00
          table_back_broken,e6,table_drop,,table_drop,2031-04-07 08:00:00
      - input: ref('int_seawall__policies')
        format: csv
        rows: |
          source_id,change_kind,action
          new,type_break,pause_and_alert
          new,column_add,auto_migrate
          described,type_break,pause_and_alert
          accepted_mismatch,contract_mismatch,pause_and_alert
          changed_again,type_break,pause_and_alert
          softened,type_widen,auto_migrate
          softened_unpaused,type_widen,auto_migrate
          then_dropped,column_drop,alert_continue
          second_change,type_break,pause_and_alert
          second_change,not_null_added,alert_continue
          table_back_broken,column_drop,pause_and_alert
    expect:
      format: csv
      rows: |
        source_id,change_kind,action,detected_at,supersedes_event_id,resolution
        new,type_break,pause_and_alert,2031-04-07 09:00:00,,
        new,column_add,auto_migrate,2031-04-07 09:00:00,,auto_migrated
        changed_again,type_break,pause_and_alert,2031-04-07 08:00:00,e1,
        ,,,,,superseded
        softened,type_widen,pause_and_alert,2031-04-07 08:00:00,e2,
        ,,,,,superseded
        softened_unpaused,type_widen,auto_migrate,2031-04-07 08:00:00,e3,auto_migrated
        ,,,,,superseded
        then_dropped,column_drop,alert_continue,2031-04-07 08:00:00,e4,
        ,,,,,superseded
        second_change,type_break,pause_and_alert,2031-04-07 08:00:00,e5,
        second_change,not_null_added,alert_continue,2031-04-07 09:00:00,,
        ,,,,,superseded
        table_back_broken,column_drop,pause_and_alert,2031-04-07 08:00:00,e6,
        ,,,,,superseded

  - name: an_event_ends_only_when_its_cause_does
    description: Here event_id names the case. The events whose names begin with "stays" get no resolution.
    model: int_seawall__outcomes
    config: *own_project_only
    given:
      - *revision
      - *clock
      - {input: ref('int_seawall__policies'), rows: []}
      - input: ref('int_seawall__compared_tables')
        format: csv
        rows: |
          source_id,state,ignore_pattern,previous_contract_id,contract_id,contract_version
          plain,present,^_etl.*$,v1,v1,1
          readable,present,,,,
          removed,unwatched,,,,
          bumped,present,,v1,v2,2
          edited,present,,v1,v1_edited,1
      - input: ref('int_seawall__open_events')
        format: csv
        rows: |
          event_id,source_id,change_type,column_name,parent_name,contract_version,is_contract_violation
          stays_while_it_differs,plain,type_change,fee,,1,false
          type_went_back,plain,type_change,kg,,1,false
          column_came_back,plain,column_drop,day,,1,false
          table_came_back,plain,table_drop,,,1,false
          table_now_keeps_contract,plain,contract_mismatch,ref,,1,true
          field_went_back,plain,type_change,to.zip,to,1,false
          stays_while_its_struct_is_gone,plain,type_change,from.zip,from,1,false
          stays_while_its_column_is_ignored,plain,type_change,_ETL_at,,1,false
          stays_without_its_contract,readable,contract_mismatch,ref,,1,true
          access_is_back,readable,access_lost,,,,false
          source_removed,removed,column_drop,fee,,,false
          stays_until_compared,not_compared,column_drop,fee,,,false
          new_version_describes_it,bumped,type_change,fee,,1,true
          new_version_drops_the_promise,bumped,contract_mismatch,ref,,1,true
          stays_if_new_version_disagrees,bumped,type_change,kg,,1,true
          stays_if_new_version_is_silent,bumped,type_change,day,,1,false
          stays_without_a_new_version,edited,type_change,fee,,1,true
      - input: ref('int_seawall__findings')
        format: csv
        rows: |
          source_id,column_key,change_kind,is_fresh,is_described,is_contract_violation,is_contract_exact
          plain,column::fee,type_break,false,false,false,false
          bumped,column::fee,type_break,false,true,false,false
          bumped,column::kg,type_break,false,false,true,false
          bumped,column::day,type_break,false,false,false,false
          edited,column::fee,type_break,false,true,false,true
      - input: ref('int_seawall__column_pairs')
        rows: [{source_id: plain, column_key: "column:to:to.zip"}]
    expect:
      format: csv
      rows: |
        event_id,resolution
        type_went_back,reverted
        column_came_back,reverted
        table_came_back,reverted
        table_now_keeps_contract,reverted
        field_went_back,reverted
        access_is_back,recovered
        source_removed,unwatched
        new_version_describes_it,contract_updated
        new_version_drops_the_promise,contract_updated
