unit_tests:
  - name: pins_follow_the_last_check_and_the_live_major
    model: pins
    config: {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('stg_seawall__checks')
        rows:
          - {check_number: 1, stage: completed, pin_set: old}
          - {check_number: 2, stage: completed, pin_set: new}
          - {check_number: 3, stage: started}
      - input: ref('stg_seawall__pins')
        format: csv
        rows: |
          pin_set,source_id,consumer_team,contract_version,pinned_in
          old,s,gone,1,model
          new,s,finance,1,model
          new,s,finance,1,contract
          new,s,finance,2,exposure
          new,s,hasty,9,contract
          new,t,finance,1,model
          new,t,finance,2,model
      - input: ref('stg_seawall__sightings')
        format: csv
        rows: |
          source_id,consumer_team,contract_version,first_seen,last_seen
          s,finance,1,2031-01-05,2031-01-05
          s,FINANCE,,2031-01-01,2031-01-03
          s,gone,1,2031-01-09,2031-01-09
      - input: ref('stg_seawall__contracts')
        format: csv
        rows: |
          revision,source_id,contract_id,contract_version,version_key,status,sunset_date
          1,s,a,1.0.0,000000001.000000000,published,
          2,s,b,1.1.0,000000001.000000001,deprecated,2031-06-30
          2,s,c,2.0.0,000000002.000000000,published,
          3,s,d,2.1.0,000000002.000000001,draft,
          1,t,e,1.0.0,000000001.000000000,deprecated,
          2,t,f,1.0.0,000000001.000000000,retired,
          2,t,g,2.0.0,000000002.000000000,published,
      - input: ref('int_seawall__sources')
        rows:
          - {source_id: s, contract_id: c, other_contract_id: b}
          - {source_id: t}
    expect:
      format: csv
      rows: |
        contract_name,contract_version,consumer_team,first_seen,last_seen,pinned_in,status,sunset_date
        s,1.1.0,finance,2031-01-01,2031-01-05,"contract, model",deprecated,2031-06-30
        s,2.0.0,finance,2031-01-01,2031-01-03,exposure,published,
        s,9,hasty,,,contract,unknown,
        t,1.0.0,finance,,,model,retired,
        t,2.0.0,finance,,,model,superseded,
