unit_tests:
  - name: the_registry_shows_the_action_that_each_key_comes_to
    model: source_registry
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__sources')
        rows: [{source_id: owned, owner: billing, on_type_change: auto_migrate}, {source_id: unowned}]
      - input: ref('int_seawall__policies')
        format: csv
        rows: |
          source_id,change_kind,action
          owned,type_break,pause_and_alert
          owned,type_widen,auto_migrate
          unowned,type_break,alert_continue
          unowned,type_widen,auto_migrate
    expect:
      format: csv
      rows: |
        source_id,is_unowned,on_type_change,on_type_widen
        owned,false,pause_and_alert,auto_migrate
        unowned,true,alert_continue,auto_migrate

  - name: a_contract_version_is_its_text_in_force_or_else_its_last
    model: contracts
    config: *own_project_only
    given:
      - input: ref('int_seawall__sources')
        rows: [{source_id: bumped, contract_id: c}, {source_id: edit_undone, contract_id: d}]
      - input: ref('stg_seawall__contracts')
        format: csv
        rows: |
          source_id,revision,contract_id,contract_version,version_key,recorded_at
          bumped,1,a,1.1,01.01,2031-04-01 00:00:00
          bumped,2,b,1.1,01.01,2031-04-02 00:00:00
          bumped,3,c,1.10,01.10,2031-04-03 00:00:00
          edit_undone,1,d,1,01.00,2031-04-01 00:00:00
          edit_undone,2,e,1,01.00,2031-04-02 00:00:00
    expect:
      format: csv
      rows: |
        source_id,contract_version,contract_id,is_current,published_at
        bumped,1.1,b,false,2031-04-01 00:00:00
        bumped,1.10,c,true,2031-04-03 00:00:00
        edit_undone,1,d,true,2031-04-01 00:00:00

  - name: contract_fields_are_the_top_level_ones_of_each_version
    model: contract_fields
    config: *own_project_only
    given:
      - input: ref('contracts')
        rows: [{contract_id: a, contract_version: "1"}, {contract_id: c, contract_version: "2"}]
      - input: ref('stg_seawall__contract_fields')
        rows:
          - {contract_id: a, field_name: id, field_number: 1}
          - {contract_id: b, field_name: edited_away, field_number: 1}
          - {contract_id: c, field_name: address, field_number: 1}
          - {contract_id: c, field_name: address.zip, parent_name: address, field_number: 1}
    expect:
      rows:
        - {contract_version: "1", column_name: id, ordinal_position: 1}
        - {contract_version: "2", column_name: address, ordinal_position: 1}

  - name: snapshots_number_the_columns_of_each_version_without_gaps
    model: schema_snapshots
    config: *own_project_only
    given: &two_versions
      - input: ref('int_seawall__table_versions')
        rows:
          - {source_id: parcels, table_version: 1, fingerprint: a, is_current: false}
          - {source_id: parcels, table_version: 2, fingerprint: b, is_current: true}
      - input: ref('stg_seawall__columns')
        format: csv
        rows: |
          source_id,fingerprint,column_number,column_name,parent_name
          parcels,a,1,id,
          parcels,a,2,fee,
          parcels,b,1,id,
          parcels,b,3,address,
          parcels,b,1,address.zip,address
          couriers,b,1,id,
    expect:
      format: csv
      rows: |
        table_version,ordinal_position,column_name
        1,1,id
        1,2,fee
        2,1,id
        2,2,address

  - name: current_columns_are_those_of_the_current_version
    model: current_columns
    config: *own_project_only
    given: *two_versions
    expect:
      rows: [{ordinal_position: 1, column_name: id}, {ordinal_position: 2, column_name: address}]

  - name: the_change_stream_names_what_changed
    model: registry_changes
    config: *own_project_only
    given:
      - input: ref('stg_seawall__sources')
        format: csv
        rows: |
          source_id,revision,is_watched,slo_tier,owner,contract_id
          s,1,true,3,,
          s,2,true,1,ops,a
          s,3,true,1,ops,b
          s,4,true,1,ops,c
          s,5,false,,,
      - input: ref('stg_seawall__contracts')
        format: csv
        rows: |
          source_id,revision,contract_id,contract_version,version_key,status
          s,2,a,1,01,published
          s,3,b,1,01,published
          s,4,c,1,01,deprecated
    expect:
      format: csv
      rows: |
        change_number,change_type,changed_keys,status
        1,source_added,,
        2,contract_added,,published
        3,source_changed,"slo_tier, owner, contract_version",published
        4,contract_edited,,published
        5,status_changed,,deprecated
        6,source_removed,,
