unit_tests:
  - name: a_change_is_judged_against_the_contract
    description: A change is described when the contract asks for the new state and not the old.
    model: int_seawall__findings
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    overrides: {macros: {seawall.type_dialect: postgres}}
    given:
      - input: ref('int_seawall__compared_tables')
        format: sql
        rows: |
          select
              source_id, nullif(source_id, 'no_contract') as contract_id, source_id as previous_contract_id,
              source_id <> 'closed' as allows_additional_fields,
              'present' as state, false as has_new_state, 'a' as new_fingerprint, '' as detail
          from (values ('no_contract'), ('drops'), ('adds'), ('closed'), ('renames'), ('types'), ('nulls')) as given (source_id)
      - input: ref('int_seawall__column_changes')
        format: csv
        rows: |
          source_id,column_key,change_kind,old_column_name,column_name,old_type,is_fresh
          no_contract,1,column_drop,,fee,,true
          drops,1,column_drop,,promised,,true
          drops,2,column_drop,,never_promised,,true
          drops,3,column_drop,,promise_withdrawn,,true
          adds,1,column_add,,promised,,true
          adds,2,column_add,,promised_otherwise,,true
          adds,3,column_add,,unlisted,,true
          closed,1,column_add,,unlisted,,true
          renames,1,likely_rename,promised,from_promised,integer,true
          renames,2,certain_rename,unlisted,to_promised,integer,true
          types,1,type_break,,leaves_promise,integer,true
          types,2,type_break,,meets_promise,integer,true
          types,3,type_widen,,within_promise,integer,true
          nulls,1,not_null_dropped,,required,,true
          nulls,2,not_null_dropped,,optional,,true
          nulls,3,not_null_dropped,,once_required,,true
          nulls,4,not_null_added,,now_required,,true
      - input: ref('int_seawall__contract_checks')
        format: csv
        rows: |
          source_id,field_name,column_name,promised_type,is_required,violation,is_new_promise
          drops,promised,,integer,false,missing_column,false
          adds,promised,promised,integer,false,,false
          adds,promised_otherwise,promised_otherwise,integer,false,type_mismatch,false
          adds,,unlisted,,false,,false
          closed,,unlisted,,false,unexpected_column,false
          renames,promised,,integer,false,missing_column,false
          renames,,from_promised,,false,,false
          renames,to_promised,to_promised,integer,false,,false
          types,leaves_promise,leaves_promise,integer,false,type_mismatch,false
          types,meets_promise,meets_promise,text,false,,false
          types,within_promise,within_promise,number,false,,false
          nulls,required,required,integer,true,,false
          nulls,optional,optional,integer,false,,false
          nulls,once_required,once_required,integer,false,,false
          nulls,now_required,now_required,integer,true,,false
      - input: ref('int_seawall__past_promises')
        rows:
          - {source_id: drops, field_key: promised, was_required: false}
          - {source_id: drops, field_key: promise_withdrawn, was_required: false}
          - {source_id: nulls, field_key: required, was_required: true}
          - {source_id: nulls, field_key: optional, was_required: false}
          - {source_id: nulls, field_key: once_required, was_required: true}
    expect:
      # The mismatches are not fresh, so each broken promise opens one event: its change's.
      format: csv
      rows: |
        source_id,column_name,change_kind,is_fresh,is_contract_violation,is_described
        no_contract,fee,column_drop,true,false,false
        drops,promised,column_drop,true,true,false
        drops,promised,contract_mismatch,false,true,false
        drops,never_promised,column_drop,true,false,false
        drops,promise_withdrawn,column_drop,true,false,true
        adds,promised,column_add,true,false,true
        adds,promised_otherwise,column_add,true,true,false
        adds,promised_otherwise,contract_mismatch,false,true,false
        adds,unlisted,column_add,true,false,false
        closed,unlisted,column_add,true,true,false
        closed,unlisted,contract_mismatch,false,true,false
        renames,from_promised,likely_rename,true,true,false
        renames,promised,contract_mismatch,false,true,false
        renames,to_promised,certain_rename,true,false,true
        types,leaves_promise,type_break,true,true,false
        types,leaves_promise,contract_mismatch,false,true,false
        types,meets_promise,type_break,true,false,true
        types,within_promise,type_widen,true,false,false
        nulls,required,not_null_dropped,true,true,false
        nulls,optional,not_null_dropped,true,false,false
        nulls,once_required,not_null_dropped,true,false,true
        nulls,now_required,not_null_added,true,false,true

  - name: lost_tables_and_broken_contracts_are_findings
    model: int_seawall__findings
    config: *own_project_only
    given:
      - input: ref('int_seawall__compared_tables')
        format: csv
        rows: |
          source_id,state,has_new_state,new_fingerprint,previous_contract_id,contract_id
          present,present,true,a,,
          dropped,missing,true,a,,
          dropped_under_contract,missing,true,a,v1,v1
          still_dropped,missing,false,a,,
          access_lost,no_access,true,a,,
          never_seen,missing,true,,,
          never_seen_under_contract,missing,true,,,v1
          schema_unseen,unseen,true,,,v1
          published_broken,present,false,a,,v1
          published_over_a_drop,present,false,a,v1,v2
      - input: ref('int_seawall__column_changes')
        rows: [{source_id: published_over_a_drop, change_kind: column_drop, column_name: fee, is_fresh: false}]
      - input: ref('int_seawall__contract_checks')
        rows:
          - {source_id: published_broken, field_name: fee, violation: missing_column, is_new_promise: true}
          - {source_id: published_over_a_drop, field_name: fee, violation: missing_column, is_new_promise: true}
      - {input: ref('int_seawall__past_promises'), rows: []}
    expect:
      format: csv
      rows: |
        source_id,change_kind,column_name,is_fresh,is_contract_violation
        dropped,table_drop,,true,false
        dropped_under_contract,table_drop,,true,true
        still_dropped,table_drop,,false,false
        access_lost,access_lost,,true,false
        never_seen_under_contract,contract_mismatch,,true,true
        published_broken,contract_mismatch,fee,true,true
        published_over_a_drop,column_drop,fee,false,true
        published_over_a_drop,contract_mismatch,fee,false,true
