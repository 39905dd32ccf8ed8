unit_tests:
  - name: time_to_resolve_is_elapsed_seconds_over_sixty
    model: drift_events
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - {input: ref('int_seawall__clock'), rows: [{now_at: "2031-04-07 12:00:00"}]}
      - {input: ref('int_seawall__source_states'), rows: []}
      - {input: ref('int_seawall__migrations'), rows: []}
      - {input: ref('int_seawall__unresolved_events'), rows: []}
      - input: ref('int_seawall__event_states')
        format: csv
        rows: |
          source_id,slo_tier,resolution,last_unchanged_at,detected_at,acknowledged_at,resolved_at
          across_a_minute,1,accepted,2031-04-07 07:55:45,2031-04-07 08:00:45,2031-04-07 08:01:00,2031-04-07 08:01:15
          just_in_time,1,reverted,,2031-04-07 08:00:00,,2031-04-07 08:30:00
          late,1,contract_updated,,2031-04-07 08:00:00,,2031-04-07 08:30:30
          days_later,2,recovered,,2031-04-05 08:00:00,,2031-04-07 09:00:00
          open_in_time,2,,,2031-04-07 08:00:00,,
          open_too_long,2,,,2031-04-07 07:59:00,,
          auto_migrated,1,auto_migrated,,2031-04-07 08:00:00,,2031-04-07 08:00:00
          superseded,1,superseded,,2031-04-07 08:00:00,,2031-04-07 08:05:00
          unwatched,1,unwatched,,2031-04-07 08:00:00,,2031-04-07 08:05:00
    expect:
      format: csv
      rows: |
        source_id,max_ttd_minutes,tta_minutes,ttr_minutes,slo_minutes,is_slo_breached,counts_toward_mttr
        across_a_minute,5,0.25,0.5,30,false,true
        just_in_time,,,30,30,false,true
        late,,,30.5,30,true,true
        days_later,,,2940,240,true,true
        open_in_time,,,,240,false,false
        open_too_long,,,,240,true,false
        auto_migrated,,,0,30,false,false
        superseded,,,5,30,false,false
        unwatched,,,5,30,false,false

  - name: tier_3_is_due_at_the_end_of_the_next_business_day
    description: 7 April 2031 is a Monday. A day ends at the midnight that begins the next.
    model: drift_events
    config: *own_project_only
    given:
      - {input: ref('int_seawall__clock'), rows: [{now_at: "2031-04-14 12:00:00"}]}
      - {input: ref('int_seawall__source_states'), rows: [{source_id: friday, pipeline_status: degraded}]}
      - {input: ref('int_seawall__migrations'), rows: []}
      - {input: ref('int_seawall__unresolved_events'), rows: []}
      - input: ref('int_seawall__event_states')
        format: csv
        rows: |
          source_id,slo_tier,detected_at
          monday,3,2031-04-07 00:00:00
          tuesday,3,2031-04-08 12:00:00
          wednesday,3,2031-04-09 12:00:00
          thursday,3,2031-04-10 23:59:59
          friday,3,2031-04-11 00:00:00
          saturday,3,2031-04-12 12:00:00
          sunday,3,2031-04-13 23:59:59
    expect:
      format: csv
      rows: |
        source_id,slo_due_at,is_slo_breached,pipeline_status
        monday,2031-04-09 00:00:00,true,running
        tuesday,2031-04-10 00:00:00,true,running
        wednesday,2031-04-11 00:00:00,true,running
        thursday,2031-04-12 00:00:00,true,running
        friday,2031-04-15 00:00:00,false,degraded
        saturday,2031-04-15 00:00:00,false,running
        sunday,2031-04-15 00:00:00,false,running
