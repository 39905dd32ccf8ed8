unit_tests:
  - name: a_hidden_change_opens_once_and_ends_by_evidence_or_a_contract
    model: int_seawall__load_outcomes
    config: {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__hidden_changes')
        format: csv
        rows: |
          source_id,event_id,change_kind,column_name,old_column_name,is_unread,resolution
          s,promised,column_drop,kept,,true,
          s,described,likely_rename,total,amount,true,
          s,still_read,column_drop,fax,,false,
          s,accepted_before,column_drop,old,,false,
          s,same_as_open,column_drop,stays,,false,
          ,back,,,,,reverted
      - {input: ref('stg_seawall__events'), rows: [{event_id: accepted_before}]}
      - input: ref('int_seawall__open_events')
        format: csv
        rows: |
          source_id,event_id,change_kind,column_name,is_hidden,contract_version,is_contract_violation
          s,back,column_drop,returned,true,2.0,false
          s,open,column_drop,stays,true,1.0,false
          s,given_up,column_drop,pager,true,1.0,true
          s,in_the_catalog,column_drop,telex,,1.0,true
          s,its_add,column_add,total,,2.0,false
      - {input: ref('int_seawall__sources'), rows: [{source_id: s, contract_id: two, contract_version: "2.0"}]}
      - input: ref('int_seawall__policies')
        rows:
          - {source_id: s, change_kind: column_drop, action: pause_and_alert}
          - {source_id: s, change_kind: likely_rename, action: pause_and_alert}
      - {input: ref('stg_seawall__contracts'), rows: [{source_id: s, contract_id: one}, {source_id: s, contract_id: two}]}
      - input: ref('stg_seawall__contract_fields')
        format: csv
        rows: |
          contract_id,field_name,renamed_from
          one,fax,
          one,amount,
          two,kept,
          two,total,amount
    expect:
      format: csv
      rows: |
        event_id,action,is_contract_violation,resolution
        promised,pause_and_alert,true,
        described,auto_migrate,false,auto_migrated
        still_read,pause_and_alert,false,
        back,,,reverted
        given_up,,,contract_updated
        its_add,,,superseded
