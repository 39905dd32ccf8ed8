unit_tests:
  - name: a_version_begins_when_the_fingerprint_changes
    model: int_seawall__table_versions
    config: {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('stg_seawall__tables')
        format: csv
        rows: |
          source_id,revision,state,fingerprint,recorded_at
          there_and_back,1,present,a,2031-04-01 00:00:00
          there_and_back,2,present,b,2031-04-02 00:00:00
          there_and_back,3,present,a,2031-04-03 00:00:00
          reloaded,1,present,a,2031-04-01 00:00:00
          reloaded,2,missing,a,2031-04-02 00:00:00
          reloaded,3,present,a,2031-04-03 00:00:00
          dropped,1,present,a,2031-04-01 00:00:00
          dropped,2,missing,a,2031-04-02 00:00:00
          access_lost,1,present,a,2031-04-01 00:00:00
          access_lost,2,no_access,a,2031-04-02 00:00:00
          removed,1,present,a,2031-04-01 00:00:00
          removed,2,unwatched,,2031-04-02 00:00:00
          never_seen,1,missing,,2031-04-01 00:00:00
    expect:
      format: csv
      rows: |
        source_id,table_version,fingerprint,captured_at,is_current
        there_and_back,1,a,2031-04-01 00:00:00,false
        there_and_back,2,b,2031-04-02 00:00:00,false
        there_and_back,3,a,2031-04-03 00:00:00,true
        reloaded,1,a,2031-04-01 00:00:00,true
        dropped,1,a,2031-04-01 00:00:00,false
        access_lost,1,a,2031-04-01 00:00:00,true
        removed,1,a,2031-04-01 00:00:00,false
