unit_tests:
  - name: a_contract_is_checked_field_by_field
    model: int_seawall__contract_checks
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    overrides: {macros: {seawall.type_dialect: postgres}}
    given:
      - input: ref('int_seawall__compared_tables')
        format: csv
        rows: |
          source_id,previous_contract_id,contract_id,allows_additional_fields,is_first_sight,new_fingerprint
          types,types,types,true,false,a
          names,names,names,true,false,a
          nested,nested,nested,true,false,a
          closed,v1,v1,false,false,a
          first_sight,v1,v1,true,true,a
          new_version,v1,v2,true,false,a
          never_seen,v1,v1,true,true,
          no_contract,,,,false,a
      - input: ref('stg_seawall__contract_fields')
        format: csv
        rows: |
          contract_id,field_name,parent_name,data_type
          types,alias,,"decimal(8, 2)"
          types,other_scale,,"decimal(8,2)"
          types,bare,,varchar
          types,logical,,number
          types,zone,,timestamp
          types,misspelt,,intger
          types,untyped,,
          types,either,,"union[timestamp, decimal(8,2), string]"
          types,neither,,"union[timestamp, any_integer]"
          types,absent,,int
          names,loaded_on,,date
          names,ref,,int
          nested,to,,object
          nested,to.zip,to,int
          nested,extra,,object
          nested,extra.hidden,extra,int
          v1,id,,int
          v2,id,,int
          v2,fee,,int
      - input: ref('int_seawall__new_columns')
        format: sql
        rows: |
          select *, column_name = '_etl' as is_ignored
          from (values
              ('types',       '',   'alias',       'numeric(8,2)'),
              ('types',       '',   'other_scale', 'numeric(8,0)'),
              ('types',       '',   'bare',        'character varying(8)'),
              ('types',       '',   'logical',     'double precision'),
              ('types',       '',   'zone',        'timestamp with time zone'),
              ('types',       '',   'misspelt',    'integer'),
              ('types',       '',   'either',      'text'),
              ('types',       '',   'neither',     'numeric(8,2)'),
              ('types',       '',   'untyped',     'date'),
              ('names',       '',   'LOADED_ON',   'text'),
              ('names',       '',   'ref',         'integer'),
              ('names',       '',   'REF',         'text'),
              ('nested',      '',   'to',          'STRUCT(zip text)'),
              ('nested',      'to', 'to.zip',      'text'),
              ('nested',      '',   'extra',       'jsonb'),
              ('closed',      '',   'id',          'integer'),
              ('closed',      '',   'note',        'text'),
              ('closed',      '',   '_etl',        'text'),
              ('first_sight', '',   'id',          'text'),
              ('new_version', '',   'id',          'integer'),
              ('no_contract', '',   'id',          'integer')
          ) as given (source_id, parent_name, column_name, data_type)
    expect:
      format: csv
      rows: |
        source_id,field_name,column_name,violation,is_new_promise
        types,alias,alias,,false
        types,other_scale,other_scale,type_mismatch,false
        types,bare,bare,,false
        types,logical,logical,,false
        types,zone,zone,type_mismatch,false
        types,misspelt,misspelt,unknown_type,false
        types,untyped,untyped,,false
        types,either,either,,false
        types,neither,neither,type_mismatch,false
        types,absent,,missing_column,false
        names,loaded_on,LOADED_ON,type_mismatch,false
        names,ref,ref,,false
        names,,REF,,false
        nested,to,to,,false
        nested,to.zip,to.zip,type_mismatch,false
        nested,extra,extra,,false
        closed,id,id,,false
        closed,,note,unexpected_column,false
        first_sight,id,id,type_mismatch,true
        new_version,id,id,,false
        new_version,fee,,missing_column,true

  - name: a_field_may_be_named_by_its_path
    model: int_seawall__contract_checks
    config: *own_project_only
    overrides: {macros: {seawall.type_dialect: postgres}}
    given:
      - input: ref('int_seawall__compared_tables')
        format: csv
        rows: |
          source_id,contract_id,allows_additional_fields,is_first_sight,new_fingerprint
          json,path,false,true,a
          struct,path,false,true,a
          struct_without,path,false,true,a
          scalar,path,false,true,a
          dotted_column,path,false,true,a
          json_in_struct,deep,false,true,a
          parent_gone,both,true,true,a
      - input: ref('stg_seawall__contract_fields')
        format: csv
        rows: |
          contract_id,field_name,data_type
          path,to.zip,text
          deep,to.geo.lat,float
          both,to,object
          both,to.zip,text
      - input: ref('int_seawall__new_columns')
        format: sql
        rows: |
          select *, false as is_ignored
          from (values
              ('json',           '',   'TO',      'jsonb'),
              ('json',           '',   't',       'jsonb'),
              ('struct',         '',   'to',      'STRUCT(zip text, city text)'),
              ('struct',         'to', 'to.zip',  'text'),
              ('struct',         'to', 'to.city', 'text'),
              ('struct_without', '',   'to',      'STRUCT(city text)'),
              ('struct_without', 'to', 'to.city', 'text'),
              ('scalar',         '',   'to',      'text'),
              ('dotted_column',  '',   'to.zip',  'integer'),
              ('dotted_column',  '',   'to',      'jsonb'),
              ('json_in_struct', '',   'to',      'STRUCT(geo json)'),
              ('json_in_struct', 'to', 'to.geo',  'json'),
              ('parent_gone',    '',   'id',      'integer')
          ) as given (source_id, parent_name, column_name, data_type)
    expect:
      format: csv
      rows: |
        source_id,field_name,column_name,violation
        json,,t,unexpected_column
        struct,to.zip,to.zip,
        struct,,to.city,unexpected_column
        struct_without,to.zip,,missing_column
        struct_without,,to.city,unexpected_column
        scalar,to.zip,,missing_column
        dotted_column,to.zip,to.zip,type_mismatch
        dotted_column,,to,unexpected_column
        parent_gone,to,,missing_column
        parent_gone,,id,

  - name: promises_are_remembered_across_versions
    model: int_seawall__past_promises
    config: *own_project_only
    given:
      - input: ref('int_seawall__compared_tables')
        rows: [{source_id: two_versions, contract_id: v2}, {source_id: contract_withdrawn}]
      - input: ref('stg_seawall__contracts')
        rows:
          - {source_id: two_versions, contract_id: v1}
          - {source_id: two_versions, contract_id: v2}
          - {source_id: two_versions, contract_id: v3, status: draft}
          - {source_id: contract_withdrawn, contract_id: other}
      - input: ref('stg_seawall__contract_fields')
        rows:
          - {contract_id: v1, field_name: ID, is_nullable: false}
          - {contract_id: v1, field_name: fee, is_nullable: true}
          - {contract_id: v2, field_name: id, is_nullable: true}
          - {contract_id: v3, field_name: planned, is_nullable: true}
          - {contract_id: other, field_name: id, is_nullable: true}
    expect:
      rows:
        - {source_id: two_versions, field_key: id, was_required: true}
        - {source_id: two_versions, field_key: fee, was_required: false}
