# In every unit test, source_id names the case. Give each CSV fixture one row with no empty cell: without one,
# dbt prints a notice in every project that installs this package.
unit_tests:
  - name: sources_are_found_in_the_catalog
    description: The log stores fingerprints, so the two here, of the text "1:2:idinteger!,…", must never change.
    model: int_seawall__observed_tables
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__sources')
        rows:
          - {source_id: exact_name, database_name: db, schema_name: north, table_name: parcels}
          - {source_id: namesake_in_other_schema, database_name: db, schema_name: south, table_name: parcels}
          - {source_id: exact_among_cases, database_name: db, schema_name: north, table_name: Scans}
          - {source_id: absent_table, database_name: db, schema_name: empty, table_name: parcels}
          - {source_id: unseen_schema, database_name: db, schema_name: west, table_name: parcels}
          - {source_id: unreadable, database_name: db, schema_name: north, table_name: payroll}
          - {source_id: file, database_name: db, schema_name: west, table_name: fees, external_location: fees.csv}
      - input: ref('int_seawall__catalog')
        format: sql
        rows: |
          select *, cast(null as text) as table_identity, cast(null as text) as detail
          from (values
              ('db', 'north', 'parcels',  null,        2,    'note', 'text',    true),
              ('db', 'north', 'parcels',  null,        1,    'id',   'integer', false),
              ('db', 'south', 'parcels',  null,        1,    'id',   'integer', false),
              ('db', 'north', 'Scans',    null,        1,    'id',   'integer', false),
              ('db', 'north', 'SCANS',    null,        1,    'note', 'text',    true),
              ('db', 'north', 'payroll',  'no_access', 1,    'id',   'integer', false),
              ('db', 'empty', null,       null,        null, null,   null,      null),
              ('',   '',      'fees.csv', null,        1,    'id',   'integer', false)
          ) as given (database_name, schema_name, table_name, problem, column_number, column_name, data_type, is_nullable)
    expect:
      format: csv
      rows: |
        source_id,is_visible,state,table_name,fingerprint
        exact_name,true,present,parcels,099072f53f717d2b72a2b0acf01e4f58
        namesake_in_other_schema,true,present,parcels,303e84d6a62580a6f8d79e04f44467fd
        exact_among_cases,true,present,Scans,303e84d6a62580a6f8d79e04f44467fd
        absent_table,true,missing,,
        unseen_schema,false,missing,,
        unreadable,true,no_access,payroll,
        file,true,present,fees.csv,303e84d6a62580a6f8d79e04f44467fd

  - name: a_table_is_logged_only_when_it_differs
    description: What could not be seen keeps its last known columns, so it never becomes a baseline.
    model: int_seawall__new_table_versions
    config: *own_project_only
    given:
      - input: ref('stg_seawall__tables')
        format: csv
        rows: |
          source_id,revision,state,is_visible,table_identity,fingerprint,last_checked_at
          unchanged,1,present,true,10,older,
          unchanged,2,present,true,10,a,2031-04-07 08:00:00
          changed,1,present,true,10,a,
          rebuilt,1,present,true,10,a,
          dropped,1,present,true,10,a,
          access_lost,1,present,true,10,a,
          schema_gone,1,present,true,10,a,
          skipped,1,present,true,10,a,
          still_skipped,1,present,false,10,a,2031-04-07 08:00:00
          seen_again,1,present,false,10,a,2031-04-07 08:00:00
          removed,1,present,true,10,a,
          removed_earlier,1,unwatched,false,,,
      - input: ref('int_seawall__observed_tables')
        format: csv
        rows: |
          source_id,state,is_visible,table_identity,fingerprint,is_skipped
          first_sight,present,true,10,a,false
          never_seen,missing,false,,,false
          unchanged,present,true,10,a,false
          changed,present,true,10,b,false
          rebuilt,present,true,11,a,false
          dropped,missing,true,,,false
          access_lost,no_access,true,,,false
          schema_gone,missing,false,,,false
          skipped,,false,,,true
          still_skipped,,false,,,true
          seen_again,present,true,10,a,false
      - input: ref('int_seawall__last_checks')
        format: csv
        rows: |
          source_id,completed_at
          unchanged,2031-04-07 09:00:00
          changed,2031-04-07 09:00:00
          rebuilt,2031-04-07 09:00:00
          dropped,2031-04-07 09:00:00
          access_lost,2031-04-07 09:00:00
          schema_gone,2031-04-07 09:00:00
          skipped,2031-04-07 09:00:00
          still_skipped,2031-04-07 09:00:00
          seen_again,2031-04-07 09:00:00
          removed,2031-04-07 09:00:00
    expect:
      format: csv
      rows: |
        source_id,state,is_visible,table_identity,fingerprint,last_checked_at
        first_sight,present,true,10,a,
        never_seen,unseen,false,,,
        changed,present,true,10,b,2031-04-07 09:00:00
        rebuilt,present,true,11,a,2031-04-07 09:00:00
        dropped,missing,true,10,a,2031-04-07 09:00:00
        access_lost,no_access,true,10,a,2031-04-07 09:00:00
        schema_gone,missing,true,10,a,2031-04-07 09:00:00
        skipped,present,false,10,a,2031-04-07 09:00:00
        seen_again,present,true,10,a,2031-04-07 08:00:00
        removed,unwatched,false,,,

  - name: a_table_is_compared_with_its_own_last_version
    model: int_seawall__compared_tables
    config: *own_project_only
    given:
      - input: ref('stg_seawall__checks')
        rows: [{revision: 2}, {revision: 3}]
      - input: ref('stg_seawall__tables')
        format: csv
        rows: |
          source_id,revision,state,table_identity,fingerprint
          untouched,2,present,10,a
          first_sight,3,present,10,a
          altered,1,present,10,a
          altered,2,present,10,b
          altered,3,present,10,c
          rebuilt,1,present,10,a
          rebuilt,3,present,11,b
          dropped,1,present,,a
          dropped,3,missing,,a
          new_contract,1,present,,a
          new_contract,2,present,,b
      - input: ref('stg_seawall__sources')
        format: csv
        rows: |
          source_id,revision,contract_id
          untouched,1,
          first_sight,3,v1
          altered,1,v1
          altered,2,v2
          rebuilt,1,
          dropped,1,
          new_contract,1,v1
          new_contract,3,v2
      - input: ref('int_seawall__sources')
        rows:
          - {source_id: first_sight, contract_id: v1}
          - {source_id: altered, contract_id: v2}
          - {source_id: new_contract, contract_id: v2}
    expect:
      format: csv
      rows: |
        source_id,old_fingerprint,new_fingerprint,is_first_sight,has_new_state,has_column_identity,previous_contract_id,contract_id
        first_sight,a,a,true,true,false,,v1
        altered,b,c,false,false,true,v2,v2
        rebuilt,a,b,false,false,false,,
        dropped,a,a,false,true,false,,
        new_contract,b,b,false,false,false,v1,v2

  - name: columns_come_from_the_compared_version
    model: int_seawall__new_columns
    config: *own_project_only
    given:
      - input: ref('int_seawall__compared_tables')
        rows:
          - {source_id: same_table, old_fingerprint: a, new_fingerprint: b, has_column_identity: true}
          - {source_id: ignoring, new_fingerprint: b, has_column_identity: false, ignore_pattern: "^_etl.*$"}
      - input: ref('stg_seawall__columns')
        format: csv
        rows: |
          source_id,fingerprint,column_name,parent_name,column_number
          same_table,a,gone,,1
          same_table,b,address,,2
          same_table,b,address.zip,address,1
          ignoring,b,_ETL_at,,1
          ignoring,b,no_etl,,2
    expect:
      format: csv
      rows: |
        source_id,column_name,column_identity,is_ignored
        same_table,address,2,false
        same_table,address.zip,,false
        ignoring,_ETL_at,,true
        ignoring,no_etl,,false

  - name: an_ignored_column_is_compared_with_how_it_was_last_watched
    model: int_seawall__last_watched_columns
    config: *own_project_only
    given:
      - input: ref('int_seawall__compared_tables')
        rows: [{source_id: ignored_lately}, {source_id: always_ignored}]
      - input: ref('stg_seawall__sources')
        rows:
          - {source_id: ignored_lately, revision: 1, is_watched: true}
          - {source_id: ignored_lately, revision: 2, is_watched: true, ignore_pattern: "^(fee|tax|tip)$"}
          - {source_id: always_ignored, revision: 1, is_watched: true, ignore_pattern: "^fee$"}
      - input: ref('stg_seawall__tables')
        format: csv
        rows: |
          source_id,revision,state,fingerprint
          ignored_lately,1,present,a
          ignored_lately,2,present,b
          always_ignored,1,present,a
          always_ignored,2,present,b
      - input: ref('stg_seawall__columns')
        format: csv
        rows: |
          source_id,fingerprint,column_name,data_type
          ignored_lately,a,id,integer
          ignored_lately,a,fee,double
          ignored_lately,a,tax,double
          ignored_lately,b,id,bigint
          ignored_lately,b,fee,integer
          ignored_lately,b,tip,integer
          always_ignored,a,fee,double
          always_ignored,b,fee,integer
      - input: ref('int_seawall__old_columns')
        format: csv
        rows: |
          source_id,column_name,data_type
          ignored_lately,id,bigint
          ignored_lately,fee,integer
          ignored_lately,tip,integer
          always_ignored,fee,integer
    expect:
      format: csv
      rows: |
        source_id,column_name,data_type
        ignored_lately,id,bigint
        ignored_lately,fee,double
        ignored_lately,tax,double
        always_ignored,fee,integer
