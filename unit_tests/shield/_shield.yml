# These exist only in Seawall's own project, so that the SQL behind seawall.source() has unit tests.
models:
  - {name: int_seawall__shield_columns, description: "The shape of the live columns."}
  - {name: int_seawall__shield_fields, description: "The shape of the contract fields in force."}
  - {name: int_seawall__current_remaps, description: "The remaps that have not ended."}
  - {name: int_seawall__column_plan, description: "The columns that seawall.source() gives and hides."}
  - {name: int_seawall__remap_moves, description: "The remaps that a check moves to a new name, or ends."}

unit_tests:
  - name: a_shield_gives_the_promised_columns_under_their_promised_names
    model: int_seawall__column_plan
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__shield_columns')
        format: csv
        rows: |
          source_id,column_name,column_number
          contract,never_promised,1
          contract,migrated,2
          contract,total,3
          contract,ID,4
          bumped,c,1
          ahead,before,1
          bare,c,1
          bare,unaccepted,2
          bare,guess,3
          bare,sure,4
          swap,a,1
          swap,b,2
      - input: ref('int_seawall__shield_fields')
        format: csv
        rows: |
          source_id,field_name,field_number,renamed_from
          contract,id,1,
          contract,amount,2,
          contract,dropped,3,
          bumped,b,1,a
          ahead,after,1,before
      - input: ref('int_seawall__current_remaps')
        format: csv
        rows: |
          source_id,old_name,new_name,remap_number
          contract,amount,total,1
          bumped,a,c,1
          bumped,b,c,2
          bare,b,c,1
          bare,a,c,2
          swap,a,b,1
          swap,b,a,1
      - input: ref('stg_seawall__events')
        format: csv
        rows: |
          event_id,source_id,change_kind,column_name,old_column_name
          e1,contract,column_add,migrated,
          e2,bare,column_add,unaccepted,
          e3,bare,likely_rename,guess,guessed
          e4,bare,certain_rename,sure,known
      - input: ref('stg_seawall__actions')
        rows: [{event_id: e1, action: resolve, resolution: auto_migrated}]
    expect:
      format: csv
      rows: |
        source_id,column_name,output_name,output_number
        contract,ID,ID,1
        contract,total,amount,2
        contract,migrated,migrated,3
        contract,never_promised,,4
        bumped,c,b,1
        bumped,c,a,2
        ahead,before,after,1
        ahead,before,before,2
        bare,c,b,1
        bare,sure,known,2
        bare,unaccepted,,3
        bare,guess,,4
        swap,a,b,1
        swap,b,a,2

  - name: a_remap_follows_its_column_and_ends_when_its_name_comes_back
    model: int_seawall__remap_moves
    config: *own_project_only
    given:
      - input: ref('int_seawall__current_remaps')
        format: csv
        rows: |
          source_id,old_name,new_name
          onward,a,b
          reverted,a,b
          reused,a,b
          dropped,a,b
          swapped,a,b
          swapped,b,a
          one_back,a,c
          one_back,b,c
      - input: ref('int_seawall__column_pairs')
        rows:
          - {source_id: onward, parent_name: "", last_name: b, new_name: c}
          - {source_id: reverted, parent_name: "", last_name: b, new_name: a}
          - {source_id: reused, parent_name: "", last_name: b, new_name: b}
          - {source_id: reused, parent_name: "", new_name: a}
          - {source_id: dropped, parent_name: "", last_name: b}
          - {source_id: swapped, parent_name: "", last_name: a, new_name: a}
          - {source_id: swapped, parent_name: "", last_name: b, new_name: b}
          - {source_id: one_back, parent_name: "", last_name: c}
          - {source_id: one_back, parent_name: "", new_name: b}
    expect:
      format: csv
      rows: |
        source_id,old_name,new_name
        onward,a,c
        reverted,a,
        reused,a,
        one_back,a,b
        one_back,b,
