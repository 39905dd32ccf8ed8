# From a run's results to each source's status. They are models only so that they have unit tests.
models:
  - {name: int_seawall__scans, description: "An empty table in the shape of what a run knows of a source."}
  - {name: int_seawall__certifications, description: "Each source's status, with its counts."}

unit_tests:
  - name: only_a_checked_and_unheld_source_is_certified
    model: int_seawall__certifications
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__scans')
        format: csv
        rows: |
          source_id,row_count,kept_row_count,has_unkept_rows,pause
          observed,10,,,
          waiting,10,,,
          set_aside,10,2,,
          held,10,,true,gate
          drifted,10,,,drift
          refused,10,2,,
          lost_column,10,,,
          unread,,,,
          overridden,10,,true,overridden
          accepted,10,,,
          curated,10,,,curated
          empty,0,,,
          held_unrun,10,,,gate
      - input: ref('int_seawall__gate_results')
        format: csv
        rows: |
          source_id,gate_name,layer,mode,outcome,row_count,is_quarantining,is_unrun
          observed,b,raw,observe,fail,10,,false
          observed,a,raw,observe,fail,10,,false
          observed,c,raw,observe,error,,,true
          waiting,a,raw,block,not_evaluated,10,,false
          waiting,b,raw,block,warn,10,,false
          set_aside,a,raw,block,fail,10,true,false
          held,a,raw,block,fail,10,false,false
          drifted,a,raw,block,pass,10,,false
          refused,a,raw,block,error,,,true
          refused,b,raw,block,fail,10,true,false
          lost_column,a,raw,block,not_evaluated,,,true
          lost_column,b,raw,block,pass,10,,false
          unread,a,raw,observe,error,,,true
          overridden,a,raw,block,fail,10,false,false
          accepted,a,raw,block,fail,10,,false
          curated,a,curated,block,fail,10,,false
          empty,a,raw,block,not_evaluated,0,,false
          held_unrun,a,raw,block,not_evaluated,10,,true
    expect:
      format: csv
      rows: |
        source_id,status,is_held,good_row_count,quarantined_row_count,fail_count,failed_gates
        observed,certified,false,10,0,2,"a,b"
        waiting,certified,false,10,0,0,
        set_aside,quarantined,false,8,2,1,a
        held,quarantined,true,0,10,1,a
        drifted,quarantined,true,0,10,0,
        refused,uncertified,false,8,2,1,b
        lost_column,uncertified,false,10,0,0,
        unread,uncertified,false,,,0,
        overridden,uncertified,false,,,1,a
        accepted,uncertified,false,10,0,1,a
        curated,uncertified,false,10,0,1,a
        empty,uncertified,false,0,0,0,
        held_unrun,uncertified,true,0,10,0,

  - name: a_run_has_one_certification_of_both_layers
    model: certifications
    config: *own_project_only
    given:
      - input: ref('stg_seawall__certifications')
        format: csv
        rows: |
          source_id,check_id,check_number,layer,status
          s,a,1,raw,certified
          s,b,2,raw,certified
          s,b,2,curated,uncertified
    expect:
      rows:
        - {check_number: 1, status: certified, is_latest: false}
        - {check_number: 2, status: uncertified, is_latest: true}

  - name: a_hold_and_a_quarantine_replace_each_other
    model: int_seawall__gate_outcomes
    config: *own_project_only
    given:
      - input: ref('int_seawall__gate_results')
        format: csv
        rows: |
          source_id,gate_name,mode,outcome,is_quarantining
          s,as_before,block,fail,true
          s,worse,block,fail,false
          s,better,block,fail,true
          s,known,block,fail,true
          s,known_but_worse,block,fail,false
      - {input: ref('stg_seawall__gate_results'), rows: []}
      - input: ref('int_seawall__open_events')
        format: csv
        rows: |
          source_id,gate_name,event_id,change_kind
          s,as_before,e1,rows_quarantined
          s,worse,e2,rows_quarantined
          s,better,e3,gate_failure
      - input: ref('int_seawall__accepted_failures')
        rows:
          - {source_id: s, gate_name: known, revision: 2, change_kind: rows_quarantined}
          - {source_id: s, gate_name: known_but_worse, revision: 2, change_kind: rows_quarantined}
      - {input: ref('int_seawall__sources'), rows: [{source_id: s}]}
    expect:
      format: csv
      rows: |
        gate_name,action,resolution
        worse,pause_and_alert,
        better,alert_continue,
        known_but_worse,pause_and_alert,
        ,,superseded
        ,,recovered
