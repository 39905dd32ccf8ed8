unit_tests:
  - name: only_the_newest_measurement_under_no_older_rule_moves_an_event
    model: int_seawall__gate_outcomes
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__gate_results')
        format: csv
        rows: |
          source_id,gate_name,mode,outcome,rule_hash,scanned_at,check_id
          s,two_threads,block,fail,now,2021-04-29 09:01:00,c
          s,slow_pass,block,pass,now,2021-04-29 09:01:00,c
          s,slow_failure,block,fail,now,2021-04-29 09:01:00,c
          s,wrong_clock,block,fail,now,2021-04-29 09:01:00,c
          s,older_rule,observe,pass,old,2021-04-29 09:09:00,c
          s,new_edit,observe,fail,new,2021-04-29 09:09:00,c
          s,same_rule,block,pass,now,2021-04-29 09:09:00,c
          s,accepted,block,fail,now,2021-04-29 09:09:00,c
      - input: ref('stg_seawall__gate_results')
        format: csv
        rows: |
          source_id,gate_name,check_id,revision,outcome,rule_hash,scanned_at
          s,two_threads,c,1,fail,now,2021-04-29 09:02:00
          s,slow_pass,b,1,fail,now,2021-04-29 09:02:00
          s,slow_failure,b,1,pass,now,2021-04-29 09:02:00
          s,wrong_clock,b,1,pass,now,2999-01-01 00:00:00
          s,older_rule,a,1,pass,old,2021-04-29 09:00:00
          s,older_rule,b,1,fail,now,2021-04-29 09:02:00
          s,new_edit,a,1,pass,old,2021-04-29 09:00:00
          s,new_edit,b,1,fail,now,2021-04-29 09:02:00
          s,same_rule,a,1,pass,now,2021-04-29 09:00:00
          s,same_rule,b,1,fail,now,2021-04-29 09:02:00
          s,accepted,b,1,fail,now,2021-04-29 09:02:00
          s,accepted,slow,2,pass,now,2021-04-29 09:01:00
          s,accepted,older,2,pass,old,2021-04-29 09:03:00
      - input: ref('int_seawall__open_events')
        format: csv
        rows: |
          source_id,gate_name,event_id,check_id
          s,slow_pass,e1,b
          s,older_rule,e2,b
          s,new_edit,e3,b
          s,same_rule,e4,b
      - input: ref('int_seawall__accepted_failures')
        rows: [{source_id: s, gate_name: accepted, revision: 2, check_id: b}]
      - {input: ref('int_seawall__sources'), rows: [{source_id: s}]}
    expect:
      format: csv
      rows: |
        gate_name,resolution
        wrong_clock,
        two_threads,
        ,contract_updated
        ,recovered

  - name: a_cause_that_stops_blocking_gates_has_one_event
    model: int_seawall__gate_outcomes
    config: *own_project_only
    given:
      - input: ref('int_seawall__gate_results')
        format: csv
        rows: |
          source_id,gate_name,layer,mode,outcome,is_unrun,detail
          shared,a,raw,block,error,true,denied.
          shared,b,raw,block,error,true,denied.
          shared,c,raw,block,not_evaluated,true,no column
          shared,d,raw,observe,error,true,refused
          joined,a,raw,block,error,true,denied.
          joined,b,raw,block,error,true,denied.
          drifted,a,raw,block,error,true,denied.
          failing,a,raw,block,error,true,denied.
          accepted,a,raw,block,error,true,denied.
          accepted,b,raw,block,error,true,denied.
          accepted,later,raw,block,error,true,denied.
          other_cause,a,raw,block,error,true,refused
          ran_since,a,raw,block,error,true,denied.
          now_fails,a,raw,block,fail,false,bad
          now_unrun,a,raw,block,error,true,denied.
          waits,a,raw,block,not_evaluated,false,no data
      - input: ref('stg_seawall__gate_results')
        format: csv
        rows: |
          source_id,gate_name,check_id,revision,outcome,is_unrun,detail
          accepted,a,x,1,error,true,denied.
          accepted,b,x,1,error,true,denied.
          ran_since,a,y,2,not_evaluated,false,no data
      - input: ref('int_seawall__open_events')
        format: csv
        rows: |
          source_id,gate_name,event_id,is_unrun,pausing_kind
          joined,b,e1,true,gate_failure
          drifted,,e2,,column_drop
          failing,a,e3,false,gate_failure
          waits,a,e4,true,gate_failure
      - input: ref('int_seawall__accepted_failures')
        format: csv
        rows: |
          source_id,gate_name,check_id,revision,is_unrun,gate_detail
          accepted,a,x,2,true,denied
          other_cause,a,x,2,true,denied
          ran_since,a,x,2,true,denied
          now_fails,a,x,2,true,denied
          now_unrun,a,x,2,false,bad
      - input: ref('int_seawall__sources')
        format: csv
        rows: |
          source_id
          shared
          joined
          drifted
          failing
          accepted
          other_cause
          ran_since
          now_fails
          now_unrun
          waits
    expect:
      format: csv
      rows: |
        source_id,gate_name,is_unrun,resolution
        shared,a,true,
        shared,c,true,
        accepted,later,true,
        other_cause,a,true,
        ran_since,a,true,
        now_fails,a,false,
        now_unrun,a,true,
        ,,,recovered
