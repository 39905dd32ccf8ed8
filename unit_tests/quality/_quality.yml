# The steps from a gate's measurement to its event. They are models only so that each has unit tests.
models:
  - {name: int_seawall__measurements, description: "An empty table in the shape of what a scan gives."}
  - {name: int_seawall__gate_values, description: "An empty table in the shape of the logged value sets."}
  - {name: int_seawall__accepted_failures, description: "The gate failures that someone accepted."}
  - {name: int_seawall__gate_baselines, description: "What each gate's history says."}
  - {name: int_seawall__gate_results, description: "Each measurement with its score and outcome."}
  - {name: int_seawall__gate_outcomes, description: "The gate events to open, and those that end."}

unit_tests:
  - name: a_baseline_leaves_out_failed_and_unlike_days
    model: int_seawall__gate_baselines
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__measurements')
        format: csv
        rows: |
          source_id,gate_name,unit,is_history,is_whole_day,measured_day,measured_at,measured_value
          s,weekday,ratio,false,true,2031-04-28 00:00:00,2031-04-29 09:00:00,1
          s,weekday,ratio,true,true,2031-04-21 00:00:00,2031-04-29 09:00:00,1
          s,weekday,ratio,true,true,2031-03-24 00:00:00,2031-04-29 09:00:00,30
          s,filling,ratio,false,false,2031-04-28 00:00:00,2031-04-28 09:00:00,1
          s,mean,z,false,true,2031-04-28 00:00:00,2031-04-29 09:00:00,1
      - input: ref('stg_seawall__gate_results')
        format: csv
        rows: |
          source_id,gate_name,unit,is_whole_day,check_number,outcome,measured_day,measured_at,measured_value
          s,weekday,ratio,true,1,pass,2031-04-07 00:00:00,2031-04-08 09:00:00,10
          s,weekday,ratio,true,2,fail,2031-04-14 00:00:00,2031-04-15 09:00:00,2
          s,weekday,ratio,true,3,pass,2031-04-14 00:00:00,2031-04-15 10:00:00,20
          s,weekday,ratio,true,4,fail,2031-04-21 00:00:00,2031-04-22 09:00:00,1
          s,weekday,ratio,true,5,pass,2031-04-27 00:00:00,2031-04-28 09:00:00,900
          s,weekday,ratio,true,6,pass,2031-04-28 00:00:00,2031-04-29 08:00:00,900
          s,filling,ratio,false,1,pass,2031-04-21 00:00:00,2031-04-21 09:10:00,40
          s,filling,ratio,false,2,pass,2031-04-21 00:00:00,2031-04-21 23:00:00,100
          s,mean,z,true,1,pass,2031-01-01 00:00:00,2031-01-02 09:00:00,900
          s,mean,z,true,2,not_evaluated,2031-04-25 00:00:00,2031-04-26 09:00:00,4
          s,mean,z,true,3,fail,2031-04-26 00:00:00,2031-04-27 09:00:00,8
          s,mean,z,true,4,fail,2031-04-27 00:00:00,2031-04-28 09:00:00,900
      - {input: ref('int_seawall__gate_values'), rows: []}
      - input: ref('int_seawall__accepted_failures')
        rows: [{source_id: s, gate_name: mean, recorded_at: "2031-04-27 09:00:00", resolved_at: "2031-04-27 10:00:00"}]
    expect:
      format: csv
      rows: |
        gate_name,history_count,baseline
        weekday,3,20
        filling,1,40
        mean,2,6

  - name: only_a_key_that_was_always_there_can_vanish
    model: int_seawall__gate_baselines
    config: *own_project_only
    given:
      - input: ref('int_seawall__measurements')
        format: csv
        rows: |
          source_id,gate_name,check_kind,unit,is_history,is_whole_day,measured_at,value_set
          s,keys,json_keys,values,false,false,2031-04-29 09:00:00,now
          s,values,accepted_values,values,false,false,2031-04-29 09:00:00,now
      - input: ref('stg_seawall__gate_results')
        format: csv
        rows: |
          source_id,gate_name,unit,is_whole_day,outcome,measured_at,measured_value,value_set
          s,keys,values,false,pass,2031-04-27 09:00:00,3,first
          s,keys,values,false,pass,2031-04-28 09:00:00,2,second
          s,keys,values,false,fail,2031-04-29 08:00:00,2,now
          s,values,values,false,pass,2031-04-27 09:00:00,3,first
      - input: ref('int_seawall__gate_values')
        format: csv
        rows: |
          value_set,member
          first,kept
          first,lost
          first,rare
          second,kept
          second,lost
          now,kept
          now,new
      - {input: ref('int_seawall__accepted_failures'), rows: []}
    expect:
      rows:
        - {gate_name: keys, difference_count: 2, appeared: " 'new'", vanished: " 'lost'"}
        - {gate_name: values, difference_count: 1, appeared: " 'new'", vanished: null}

  - name: a_value_and_its_hash_are_one_value
    model: int_seawall__gate_baselines
    config: *own_project_only
    given:
      - input: ref('int_seawall__measurements')
        format: csv
        rows: |
          source_id,gate_name,check_kind,unit,is_history,is_whole_day,measured_at,value_set
          closed,g,json_keys,values,false,false,2031-04-29 09:00:00,hashed
          opened,g,json_keys,values,false,false,2031-04-29 09:00:00,plain
          lost,g,json_keys,values,false,false,2031-04-29 09:00:00,fewer
      - input: ref('stg_seawall__gate_results')
        format: csv
        rows: |
          source_id,gate_name,unit,is_whole_day,outcome,measured_at,measured_value,value_set
          closed,g,values,false,pass,2031-04-27 09:00:00,2,plain
          opened,g,values,false,pass,2031-04-27 09:00:00,2,hashed
          lost,g,values,false,pass,2031-04-27 09:00:00,2,hashed
      - input: ref('int_seawall__gate_values')
        format: csv
        rows: |
          value_set,member
          plain,a
          plain,ffffffffffffffffffffffffffffffff
          hashed,32d7508fe69220cb40af28441ef746d9
          hashed,9fd35e1c30dd516bf26b77ae8b60ce10
          fewer,ffffffffffffffffffffffffffffffff
      - {input: ref('int_seawall__accepted_failures'), rows: []}
    expect:
      rows:
        - {source_id: closed, difference_count: 0, vanished: null}
        - {source_id: opened, difference_count: 0, vanished: null}
        - {source_id: lost, difference_count: 1, vanished: " '?'"}

  - name: a_score_is_held_to_its_limits
    model: int_seawall__gate_results
    config: *own_project_only
    given:
      - input: ref('int_seawall__measurements')
        format: csv
        rows: |
          source_id,is_history,gate_name,check_kind,unit,row_count,measured_value,low,high,warn_above,is_exclusive,is_inverted,skipped_as,finding
          s,false,at_the_limit,null_rate,share,10,1,,0.1,,,,,
          s,false,at_an_open_limit,not_null,share,10,1,,0.1,,true,,,
          s,false,must_not_be,not_null,rows,10,1,1,1,,,true,,
          s,false,empty_table,not_null,rows,0,0,,0,,,,,
          s,false,too_few_rows,row_count,rows,0,0,1,,,,,,
          s,false,never_loaded,freshness,minutes,0,,,60,,,,,
          s,false,refused,pattern,rows,,,,0,,,,error,refused
          s,false,small_shift,distribution_z_shift,z,10,104,,5,3,,,,
          s,false,shift_that_warns,distribution_z_shift,z,10,92,,5,3,,,,
          s,false,shift_that_blocks,distribution_z_shift,z,10,111,,5,3,,,,
          s,false,constant_mean,distribution_z_shift,z,10,100.5,,5,3,,,,
          s,false,short_history,distribution_z_shift,z,10,900,,5,3,,,,
          s,false,nothing_loaded,row_count_within_baseline,ratio,0,0,0.5,2,,,,,
          s,false,quiet_as_usual,row_count_within_baseline,ratio,0,0,0.5,2,,,,,
          s,false,no_usual_volume,row_count_within_baseline,ratio,3,3,0.5,2,,,,,
          s,true,only_history,row_count_within_baseline,ratio,3,3,0.5,2,,,,,
      - input: ref('int_seawall__gate_baselines')
        format: csv
        rows: |
          source_id,gate_name,history_count,baseline,spread
          s,small_shift,7,100,2
          s,shift_that_warns,7,100,2
          s,shift_that_blocks,7,100,2
          s,constant_mean,7,100,0
          s,short_history,6,100,2
          s,nothing_loaded,2,50,
          s,quiet_as_usual,2,0,
          s,no_usual_volume,2,0,
    expect:
      format: csv
      rows: |
        gate_name,outcome
        at_the_limit,pass
        at_an_open_limit,fail
        must_not_be,fail
        empty_table,not_evaluated
        too_few_rows,fail
        never_loaded,fail
        refused,error
        small_shift,pass
        shift_that_warns,warn
        shift_that_blocks,fail
        constant_mean,pass
        short_history,not_evaluated
        nothing_loaded,fail
        quiet_as_usual,pass
        no_usual_volume,not_evaluated

  - name: a_blocking_gate_has_one_event_until_it_passes
    model: int_seawall__gate_outcomes
    config: *own_project_only
    given:
      - input: ref('int_seawall__gate_results')
        format: csv
        rows: |
          source_id,gate_name,mode,outcome
          s,fails,block,fail
          s,observed,observe,fail
          s,warns,block,warn
          s,still_fails,block,fail
          s,passes_again,block,pass
          s,cannot_tell,block,not_evaluated
          s,demoted,observe,fail
          s,accepted,block,fail
          s,accepted_then_passed,block,fail
      - input: ref('stg_seawall__gate_results')
        rows:
          - {source_id: s, gate_name: accepted, outcome: pass, revision: 1}
          - {source_id: s, gate_name: accepted_then_passed, outcome: pass, revision: 2}
      - input: ref('int_seawall__open_events')
        format: csv
        rows: |
          source_id,gate_name,event_id
          s,still_fails,e1
          s,passes_again,e2
          s,cannot_tell,e3
          s,demoted,e4
      - input: ref('int_seawall__accepted_failures')
        rows: [{source_id: s, gate_name: accepted, revision: 2}, {source_id: s, gate_name: accepted_then_passed, revision: 2}]
      - {input: ref('int_seawall__sources'), rows: [{source_id: s}]}
    expect:
      format: csv
      rows: |
        gate_name,is_new,resolution
        fails,true,
        accepted_then_passed,true,
        ,false,recovered
        ,false,contract_updated
