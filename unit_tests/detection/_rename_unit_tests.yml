unit_tests:
  - name: identity_makes_a_rename_certain
    model: int_seawall__column_pairs
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__known_columns')
        format: sql
        rows: |
          select
              *, '' as parent_name, 'column::' || last_name as column_key, last_name as accepted_name,
              column_identity as last_number, column_identity as accepted_number,
              'int' as last_type, 'int' as accepted_type, true as last_is_nullable, true as accepted_is_nullable,
              cast(null as text) as rename_kind, cast(null as text) as partner_name
          from (values
              ('at_the_end',     1, 'fee'),
              ('retyped_too',    1, 'fee'),
              ('name_reused',    1, 'fee'),
              ('names_swapped',  1, 'fee'), ('names_swapped', 2, 'tax'),
              ('dropped_and_added', 1, 'fee')
          ) as given (source_id, column_identity, last_name)
      - input: ref('int_seawall__new_columns')
        format: sql
        rows: |
          select *, '' as parent_name, column_identity as column_number, true as is_nullable, false as is_ignored
          from (values
              ('at_the_end',     1, 'cost',    'int'),
              ('retyped_too',    1, 'cost',    'text'),
              ('name_reused',    1, 'old_fee', 'int'), ('name_reused',   2, 'fee', 'int'),
              ('names_swapped',  1, 'tax',     'int'), ('names_swapped', 2, 'fee', 'int'),
              ('dropped_and_added', 2, 'fee',  'int')
          ) as given (source_id, column_identity, column_name, data_type)
      - {input: ref('int_seawall__declared_renames'), rows: []}
    expect:
      format: csv
      rows: |
        source_id,accepted_name,new_name,rename_kind
        at_the_end,fee,cost,certain_rename
        retyped_too,fee,cost,certain_rename
        name_reused,fee,old_fee,certain_rename
        name_reused,,fee,
        names_swapped,fee,tax,certain_rename
        names_swapped,tax,fee,certain_rename
        dropped_and_added,fee,,
        dropped_and_added,,fee,

  - name: place_and_type_with_one_reading_make_a_rename_likely
    model: int_seawall__column_pairs
    config: *own_project_only
    given:
      - input: ref('int_seawall__known_columns')
        format: sql
        rows: |
          select
              *, '' as parent_name, 'column::' || last_name as column_key, cast(null as integer) as column_identity,
              last_name as accepted_name, last_type as accepted_type, last_number as accepted_number,
              true as last_is_nullable, true as accepted_is_nullable,
              cast(null as text) as rename_kind, cast(null as text) as partner_name
          from (values
              ('in_the_middle', 1, 'id',  'int'), ('in_the_middle', 2, 'fee', 'int'),  ('in_the_middle', 3, 'kg', 'int'),
              ('two_at_once',   1, 'fee', 'int'), ('two_at_once',   2, 'day', 'date'), ('two_at_once',   3, 'kg', 'int'),
              ('two_readings',  1, 'fee', 'int'), ('two_readings',  2, 'tax', 'int'),  ('two_readings',  3, 'kg', 'int'),
              ('other_type',    1, 'fee', 'int'), ('other_type',    2, 'kg',  'int'),
              ('other_place',   1, 'fee', 'int'), ('other_place',   2, 'kg',  'int'),
              ('at_the_end',    1, 'id',  'int'), ('at_the_end',    2, 'fee', 'int'),
              ('only_case',     1, 'fee', 'int')
          ) as given (source_id, last_number, last_name, last_type)
      - input: ref('int_seawall__new_columns')
        format: sql
        rows: |
          select
              *, '' as parent_name, cast(null as integer) as column_identity, true as is_nullable,
              column_name = '_etl' as is_ignored
          from (values
              ('in_the_middle', 1, 'id',   'int'),  ('in_the_middle', 2, 'cost', 'int'),  ('in_the_middle', 3, 'kg', 'int'),
              ('two_at_once',   1, 'cost', 'int'),  ('two_at_once',   2, 'due',  'date'), ('two_at_once',   3, 'kg', 'int'),
              ('two_readings',  1, 'cost', 'int'),  ('two_readings',  2, 'kg',   'int'),
              ('other_type',    1, 'cost', 'text'), ('other_type',    2, 'kg',   'int'),
              ('other_place',   1, 'kg',   'int'),  ('other_place',   2, 'cost', 'int'),
              ('at_the_end',    1, 'id',   'int'),  ('at_the_end',    2, 'cost', 'int'),
              ('only_case',     1, 'FEE',  'int'),  ('only_case',     2, '_etl', 'int')
          ) as given (source_id, column_number, column_name, data_type)
      - {input: ref('int_seawall__declared_renames'), rows: []}
    expect:
      format: csv
      rows: |
        source_id,accepted_name,new_name,rename_kind
        in_the_middle,id,id,
        in_the_middle,fee,cost,likely_rename
        in_the_middle,kg,kg,
        two_at_once,fee,cost,likely_rename
        two_at_once,day,due,likely_rename
        two_at_once,kg,kg,
        two_readings,fee,,
        two_readings,tax,,
        two_readings,,cost,
        two_readings,kg,kg,
        other_type,fee,,
        other_type,,cost,
        other_type,kg,kg,
        other_place,fee,,
        other_place,kg,kg,
        other_place,,cost,
        at_the_end,id,id,
        at_the_end,fee,,
        at_the_end,,cost,
        only_case,fee,FEE,likely_rename

  - name: a_weaker_pair_is_a_hint_and_a_column_may_come_back
    model: int_seawall__column_pairs
    config: *own_project_only
    given:
      - input: ref('int_seawall__known_columns')
        format: sql
        rows: |
          select
              *, 'column:' || parent_name || ':' || coalesce(last_name, accepted_name) as column_key,
              cast(null as integer) as column_identity, last_number as accepted_number,
              case when last_name is not null then accepted_type end as last_type,
              true as last_is_nullable, true as accepted_is_nullable, cast(null as text) as rename_kind
          from (values
              ('same_type',    '',   1,    'fee',  'fee',  'int',           null),
              ('same_place',   '',   1,    'fee',  'fee',  'int',           null),
              ('no_candidate', '',   1,    'fee',  'fee',  'int',           null),
              ('renamed_back', '',   1,    'fee',  'cost', 'int',           null),
              ('drop_undone',  '',   null, 'fee',  null,   'int',           'cost'),
              ('field_added',  '',   1,    'to',   'to',   'STRUCT(a int)', null),
              ('field_added',  'to', 1,    'to.a', 'to.a', 'int',           null),
              ('struct_lost',  '',   1,    'to',   'to',   'STRUCT(a int)', null),
              ('struct_lost',  'to', 1,    'to.a', 'to.a', 'int',           null)
          ) as given (source_id, parent_name, last_number, accepted_name, last_name, accepted_type, partner_name)
      - input: ref('int_seawall__new_columns')
        format: sql
        rows: |
          select *, cast(null as integer) as column_identity, true as is_nullable, false as is_ignored
          from (values
              ('same_type',    '',   1, 'note', 'text'), ('same_type', '', 2, 'cost', 'int'),
              ('same_place',   '',   1, 'cost', 'text'),
              ('renamed_back', '',   1, 'fee',  'int'),
              ('drop_undone',  '',   1, 'fee',  'int'),
              ('field_added',  '',   1, 'to',   'STRUCT(a int, b int)'),
              ('field_added',  'to', 1, 'to.a', 'int'), ('field_added', 'to', 2, 'to.b', 'int'),
              ('struct_lost',  '',   1, 'to',   'text')
          ) as given (source_id, parent_name, column_number, column_name, data_type)
      - {input: ref('int_seawall__declared_renames'), rows: []}
    expect:
      format: csv
      rows: |
        source_id,accepted_name,new_name,partner_name,is_compared_by_field
        same_type,fee,,cost,false
        same_type,,note,,false
        same_type,,cost,,false
        same_place,fee,,cost,false
        same_place,,cost,,false
        no_candidate,fee,,,false
        renamed_back,fee,fee,,false
        drop_undone,fee,fee,cost,false
        field_added,to,to,,true
        field_added,to.a,to.a,,false
        field_added,,to.b,,false
        struct_lost,to,to,,false

  - name: a_rename_that_a_contract_declares_is_certain
    model: int_seawall__column_pairs
    config: *own_project_only
    given:
      - input: ref('int_seawall__known_columns')
        format: sql
        rows: |
          select
              source_id, '' as parent_name, 'column::fee' as column_key, 'fee' as last_name, 'fee' as accepted_name,
              cast(null as integer) as column_identity, 1 as last_number, 1 as accepted_number,
              'int' as last_type, 'int' as accepted_type, true as last_is_nullable, true as accepted_is_nullable,
              cast(null as text) as rename_kind, cast(null as text) as partner_name
          from (values ('declared'), ('still_there'), ('two_readings')) as given (source_id)
      - input: ref('int_seawall__new_columns')
        format: sql
        rows: |
          select *, '' as parent_name, cast(null as integer) as column_identity, true as is_nullable, false as is_ignored
          from (values
              ('declared',     1, 'COST', 'text'),
              ('still_there',  1, 'fee',  'int'), ('still_there',  2, 'cost',  'int'),
              ('two_readings', 1, 'cost', 'int'), ('two_readings', 2, 'price', 'int')
          ) as given (source_id, column_number, column_name, data_type)
      - input: ref('int_seawall__declared_renames')
        rows:
          - {source_id: declared, old_key: fee, new_key: cost}
          - {source_id: still_there, old_key: fee, new_key: cost}
          - {source_id: two_readings, old_key: fee, new_key: cost}
          - {source_id: two_readings, old_key: fee, new_key: price}
    expect:
      format: csv
      rows: |
        source_id,accepted_name,new_name,rename_kind
        declared,fee,COST,certain_rename
        still_there,fee,fee,
        still_there,,cost,
        two_readings,fee,,
        two_readings,,cost,
        two_readings,,price,
