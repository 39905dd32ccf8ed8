unit_tests:
  - name: a_table_follows_the_live_version_that_it_fits
    model: int_seawall__version_switches
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('stg_seawall__sources')
        format: csv
        rows: |
          source_id,revision,contract_id,other_contract_id
          moved,1,m1,m2
          not_yet,2,n1,n2
          fits_both,1,b1,b2
          half_done,1,h1,h2
          went_back,1,w2,w1
      - input: ref('stg_seawall__tables')
        format: sql
        rows: |
          select source_id, 2 as revision, 'f' as fingerprint
          from (values ('moved'), ('not_yet'), ('fits_both'), ('half_done'), ('went_back')) as given (source_id)
      - input: ref('stg_seawall__contracts')
        format: sql
        rows: |
          select source_id, substr(source_id, initial, 1) || version_key as contract_id, version_key, true as allows_additional_fields
          from (values ('moved', 1), ('not_yet', 1), ('fits_both', 6), ('half_done', 1), ('went_back', 1)) as given (source_id, initial)
          cross join (values ('1'), ('2')) as versions (version_key)
      - input: ref('stg_seawall__contract_fields')
        format: csv
        rows: |
          contract_id,field_name
          m1,fee
          m2,cost
          n1,fee
          n2,cost
          b1,fee
          b2,cost
          h1,fee
          h1,kg
          h2,cost
          h2,grams
          w1,fee
          w2,cost
      - input: ref('stg_seawall__columns')
        format: csv
        rows: |
          source_id,fingerprint,column_name,data_type
          moved,f,cost,int
          not_yet,f,fee,int
          fits_both,f,fee,int
          fits_both,f,cost,int
          half_done,f,cost,int
          went_back,f,fee,int
    expect:
      rows: [{source_id: moved}, {source_id: fits_both}, {source_id: went_back}]

  - name: any_version_may_declare_a_rename
    model: int_seawall__declared_renames
    config: *own_project_only
    given:
      - input: ref('stg_seawall__contracts')
        rows: [{source_id: s, contract_id: draft}, {source_id: s, contract_id: published}]
      - input: ref('stg_seawall__contract_fields')
        rows:
          - {contract_id: draft, field_name: Cost, renamed_from: FEE}
          - {contract_id: published, field_name: cost, renamed_from: fee}
          - {contract_id: published, field_name: id}
    expect:
      rows: [{source_id: s, old_key: fee, new_key: cost}]
