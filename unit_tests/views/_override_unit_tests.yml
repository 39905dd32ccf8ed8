unit_tests:
  - name: a_running_override_lifts_the_pause_of_the_events_before_it
    model: int_seawall__source_states
    config: {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - {input: ref('int_seawall__clock'), rows: [{now_at: "2031-04-07 12:00:00"}]}
      - input: ref('int_seawall__unresolved_events')
        format: csv
        rows: |
          source_id,revision,pausing_kind
          lifted,2,column_drop
          lifted,3,
          broken_again,2,column_drop
          broken_again,3,type_break
          ran_out,2,column_drop
          ended,2,column_drop
          renewed,2,column_drop
          far_ahead,2,column_drop
      - input: ref('stg_seawall__overrides')
        format: csv
        rows: |
          source_id,sequence,revision,ends_at,acted_by,ended_by
          lifted,1,2,2031-04-07 12:00:01,ana,
          broken_again,1,2,2031-04-07 13:00:00,ana,
          ran_out,1,2,2031-04-07 12:00:00,ana,
          ended,1,2,2031-04-07 13:00:00,ana,
          ended,2,2,2031-04-07 12:30:00,ana,bo
          renewed,1,2,2031-04-07 11:00:00,ana,
          renewed,2,2,2031-04-07 13:00:00,bo,
          far_ahead,1,2,2032-04-07 13:00:00,ana,
          resolved,1,2,2031-04-07 13:00:00,ana,
    expect:
      format: csv
      rows: |
        source_id,pipeline_status,override_by
        lifted,degraded,ana
        broken_again,paused,ana
        ran_out,paused,ana
        ended,paused,ana
        renewed,degraded,bo
        far_ahead,paused,ana
        resolved,running,ana
