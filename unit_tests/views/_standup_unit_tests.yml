unit_tests:
  - name: the_digest_has_the_last_week_and_whatever_is_unresolved
    model: drift_digest
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - {input: ref('int_seawall__clock'), rows: [{now_at: "2031-04-14 09:00:00"}]}
      - {input: ref('int_seawall__sources'), rows: [{source_id: unacknowledged, owner: billing}]}
      - input: ref('drift_events')
        format: csv
        rows: |
          source_id,slo_tier,status,is_pausing,detected_at
          unacknowledged,1,open,false,2031-04-14 08:00:00
          acknowledged,2,acknowledged,false,2031-04-14 08:00:00
          old_and_still_paused,2,acknowledged,true,2031-01-01 08:00:00
          seven_days_old,1,resolved,false,2031-04-07 09:00:00
          a_second_older,1,resolved,false,2031-04-07 08:59:59
          tier_3,3,open,true,2031-04-14 08:00:00
    expect:
      format: csv
      rows: |
        source_id,needs_attention,owner
        unacknowledged,true,billing
        acknowledged,false,
        old_and_still_paused,true,
        seven_days_old,false,

  - name: a_source_is_overdue_after_twice_its_poll_interval
    model: pipeline_status
    config: *own_project_only
    given:
      - {input: ref('stg_seawall__loads'), rows: []}
      - input: ref('int_seawall__clock')
        rows: [{now_at: "2031-04-07 09:10:00"}]
      - input: ref('int_seawall__last_checks')
        format: csv
        rows: |
          source_id,completed_at
          paused,2031-04-07 09:00:00
          resumed,2031-04-07 09:00:00
          polled_often,2031-04-07 09:00:00
          dropped,2031-04-07 09:00:00
          access_lost,2031-04-07 09:00:00
          schema_hidden,2031-04-07 09:00:00
          never_seen,2031-04-07 09:00:00
      - input: ref('int_seawall__sources')
        format: csv
        rows: |
          source_id,poll_minutes
          paused,5
          resumed,5
          polled_often,4.5
          dropped,5
          access_lost,5
          schema_hidden,60
          never_seen,60
      - input: ref('stg_seawall__tables')
        format: csv
        rows: |
          source_id,revision,state,is_visible,last_checked_at
          paused,1,present,true,
          resumed,1,no_access,true,
          resumed,2,present,true,
          polled_often,1,present,true,
          dropped,1,missing,true,
          access_lost,1,no_access,true,2031-04-07 08:00:00
          schema_hidden,1,present,false,2031-04-07 08:00:00
          never_seen,1,unseen,false,
      - input: ref('int_seawall__source_states')
        rows:
          - {source_id: paused, pipeline_status: paused, open_events: 2}
          - {source_id: dropped, pipeline_status: degraded, open_events: 1}
      - input: ref('stg_seawall__pauses')
        rows:
          - {source_id: paused, revision: 1, model_count: 1}
          - {source_id: paused, revision: 2, model_count: 3}
          - {source_id: resumed, revision: 1, model_count: 1}
    expect:
      format: csv
      rows: |
        source_id,pipeline_status,open_events,paused_model_count,check_status,last_checked_at,is_overdue
        paused,paused,2,3,checked,2031-04-07 09:00:00,false
        resumed,running,0,,checked,2031-04-07 09:00:00,false
        polled_often,running,0,,checked,2031-04-07 09:00:00,true
        dropped,degraded,1,,missing,2031-04-07 09:00:00,false
        access_lost,running,0,,not_checked,2031-04-07 08:00:00,true
        schema_hidden,running,0,,not_checked,2031-04-07 08:00:00,false
        never_seen,running,0,,not_checked,,true

  - name: an_unfinished_check_is_never_a_pass
    model: pipeline_status
    config: *own_project_only
    given:
      - {input: ref('stg_seawall__loads'), rows: []}
      - input: ref('int_seawall__clock')
        rows: [{now_at: "2031-04-07 09:05:00"}]
      - input: ref('int_seawall__last_checks')
        rows: [{source_id: healthy, completed_at: "2031-04-07 09:00:00", has_unfinished_check: true}]
      - {input: ref('int_seawall__sources'), rows: [{source_id: healthy, poll_minutes: 5}]}
      - {input: ref('stg_seawall__tables'), rows: [{source_id: healthy, state: present, is_visible: true}]}
      - {input: ref('int_seawall__source_states'), rows: []}
      - {input: ref('stg_seawall__pauses'), rows: []}
    expect:
      rows: [{source_id: healthy, check_status: not_checked, last_checked_at: "2031-04-07 09:00:00"}]
