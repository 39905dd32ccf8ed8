unit_tests:
  - name: each_difference_from_the_accepted_state_is_a_change
    description: Each group of three is the column as accepted, as last seen and as it is now.
    model: int_seawall__column_changes
    config: &own_project_only {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__column_pairs')
        format: sql
        rows: |
          select
              *, '' as parent_name, coalesce(last_name, accepted_name, new_name) as column_key,
              cast(null as integer) as accepted_number, cast(null as integer) as last_number, 1 as new_number,
              'certain_rename' as rename_kind, source_id = 'struct' as is_compared_by_field,
              case when source_id = 'stand_in_gone' and last_name is null then 'cost' end as partner_name
          from (values
              ('unchanged',      'fee',  'fee',  'fee',  'int', 'int',  'int',  true,  true,  true),
              ('added',          null,   null,   'fee',  null,  null,   'int',  null,  null,  true),
              ('still_added',    null,   'fee',  'fee',  'int', 'int',  'int',  true,  true,  true),
              ('add_undone',     null,   'fee',  null,   'int', 'int',  null,   true,  true,  null),
              ('dropped',        'fee',  'fee',  null,   'int', 'int',  null,   true,  true,  null),
              ('still_dropped',  'fee',  null,   null,   'int', null,   null,   true,  null,  null),
              ('renamed',        'fee',  'fee',  'cost', 'int', 'int',  'int',  true,  true,  true),
              ('renamed_again',  'fee',  'cost', 'due',  'int', 'int',  'int',  true,  true,  true),
              ('renamed_gone',   'fee',  'cost', null,   'int', 'int',  null,   true,  true,  null),
              ('retyped',        'fee',  'fee',  'fee',  'int', 'int',  'date', true,  true,  true),
              ('still_retyped',  'fee',  'fee',  'fee',  'int', 'date', 'date', true,  true,  true),
              ('retyped_again',  'fee',  'fee',  'fee',  'int', 'date', 'text', true,  true,  true),
              ('retype_undone',  'fee',  'fee',  'fee',  'int', 'date', 'int',  true,  true,  true),
              ('now_nullable',   'fee',  'fee',  'fee',  'int', 'int',  'int',  false, false, true),
              ('now_required',   'fee',  'fee',  'fee',  'int', 'int',  'int',  true,  true,  false),
              ('all_at_once',    'fee',  'fee',  'cost', 'int', 'int',  'text', false, false, true),
              ('stand_in_gone',  'fee',  null,   'fee',  'int', null,   'int',  true,  null,  true),
              ('stand_in_gone',  'cost', 'cost', null,   'int', 'int',  null,   true,  true,  null),
              ('struct',         'to',   'to',   'to',   'STRUCT(a int)', 'STRUCT(a int)', 'STRUCT(b int)', true, true, true)
          ) as given (
              source_id, accepted_name, last_name, new_name, accepted_type, last_type, new_type,
              accepted_is_nullable, last_is_nullable, new_is_nullable
          )
    expect:
      format: csv
      rows: |
        source_id,change_kind,is_fresh,old_column_name,column_name,old_type,new_type
        added,column_add,true,,fee,,int
        still_added,column_add,false,,fee,,int
        dropped,column_drop,true,,fee,int,
        still_dropped,column_drop,false,,fee,int,
        renamed,certain_rename,true,fee,cost,int,int
        renamed_again,certain_rename,true,fee,due,int,int
        renamed_gone,column_drop,true,,fee,int,
        retyped,type_break,true,,fee,int,date
        still_retyped,type_break,false,,fee,int,date
        retyped_again,type_break,true,,fee,int,text
        now_nullable,not_null_dropped,true,,fee,int,int
        now_required,not_null_added,true,,fee,int,int
        all_at_once,certain_rename,true,fee,cost,int,text
        all_at_once,type_break,true,,cost,int,text
        all_at_once,not_null_dropped,true,,cost,int,text

  - name: a_type_change_widens_only_if_it_keeps_every_value
    model: int_seawall__column_changes
    config: *own_project_only
    overrides: {macros: {seawall.type_dialect: postgres}}
    given:
      - input: ref('int_seawall__column_pairs')
        format: sql
        rows: |
          select
              *, accepted_type as last_type, '' as parent_name, 'fee' as column_key,
              'fee' as accepted_name, 'fee' as last_name, 'fee' as new_name,
              1 as accepted_number, 1 as last_number, 1 as new_number,
              true as accepted_is_nullable, true as last_is_nullable, true as new_is_nullable,
              cast(null as text) as rename_kind, cast(null as text) as partner_name, false as is_compared_by_field
          from (values
              ('longer_text',        'character varying(8)',  'character varying(24)'),
              ('shorter_text',       'character varying(24)', 'character varying(8)'),
              ('unbounded_text',     'character varying(24)', 'text'),
              ('bounded_text',       'text',                  'character varying(24)'),
              ('wider_integer',      'integer',               'bigint'),
              ('narrower_integer',   'bigint',                'integer'),
              ('sign_lost',          'INTEGER',               'UBIGINT'),
              ('integer_fits',       'integer',               'numeric(10,0)'),
              ('integer_overflows',  'integer',               'numeric(9,0)'),
              ('wider_decimal',      'numeric(8,2)',          'numeric(12,4)'),
              ('scale_takes_digits', 'numeric(8,2)',          'numeric(8,4)'),
              ('cents_lost',         'numeric(12,2)',         'numeric(18,0)'),
              ('wider_float',        'real',                  'double precision'),
              ('other_family',       'bigint',                'double precision'),
              ('zone_gained',        'timestamp without time zone', 'timestamp with time zone'),
              ('zone_lost',          'timestamp with time zone',    'timestamp without time zone'),
              ('coarser_time',       'TIMESTAMP_NTZ(9)',      'TIMESTAMP_NTZ(0)'),
              ('label_added',        'ENUM(''a'')',           'ENUM(''b'', ''a'')'),
              ('label_removed',      'ENUM(''a'', ''b'')',    'ENUM(''a'')'),
              ('wider_elements',     'integer[]',             'bigint[]'),
              ('other_elements',     'text[]',                'integer[]'),
              ('became_a_list',      'integer',               'integer[]'),
              ('unknown_types',      'ltree',                 'hstore')
          ) as given (source_id, accepted_type, new_type)
    expect:
      format: csv
      rows: |
        source_id,change_kind,hint
        longer_text,type_widen,
        shorter_text,type_break,
        unbounded_text,type_widen,
        bounded_text,type_break,
        wider_integer,type_widen,
        narrower_integer,type_break,
        sign_lost,type_break,
        integer_fits,type_widen,
        integer_overflows,type_break,
        wider_decimal,type_widen,
        scale_takes_digits,type_break,
        cents_lost,type_break,Values are now rounded to 0 decimal places.
        wider_float,type_widen,
        other_family,type_break,
        zone_gained,type_break,
        zone_lost,type_break,
        coarser_time,type_break,
        label_added,type_widen,
        label_removed,type_break,
        wider_elements,type_widen,
        other_elements,type_break,
        became_a_list,type_break,
        unknown_types,type_break,

  - name: a_reorder_is_one_change_in_the_order_of_surviving_columns
    description: The three numbers are the column's place as accepted, as last seen and now.
    model: int_seawall__column_changes
    config: *own_project_only
    given:
      - input: ref('int_seawall__column_pairs')
        format: sql
        rows: |
          select
              *, '' as parent_name,
              case when accepted_number is not null then column_key end as accepted_name,
              case when last_number is not null then column_key end as last_name,
              case when new_number is not null then column_key end as new_name,
              'int' as accepted_type, 'int' as last_type, 'int' as new_type,
              true as accepted_is_nullable, true as last_is_nullable, true as new_is_nullable,
              cast(null as text) as rename_kind, cast(null as text) as partner_name, false as is_compared_by_field
          from (values
              ('rotated',         'a', 1, 1, 3),       ('rotated',         'b', 2, 2, 1), ('rotated',     'c', 3, 3, 2),
              ('moved_again',     'a', 1, 3, 2),       ('moved_again',     'b', 2, 1, 1), ('moved_again', 'c', 3, 2, 3),
              ('still_swapped',   'a', 1, 2, 2),       ('still_swapped',   'b', 2, 1, 1),
              ('swapped_back',    'a', 1, 2, 1),       ('swapped_back',    'b', 2, 1, 2),
              ('shifted_by_add',  'a', null, null, 1), ('shifted_by_add',  'b', 1, 1, 2),
              ('shifted_by_drop', 'a', 1, 1, null),    ('shifted_by_drop', 'b', 2, 2, 1)
          ) as given (source_id, column_key, accepted_number, last_number, new_number)
    expect:
      format: csv
      rows: |
        source_id,change_kind,is_fresh,column_name
        rotated,column_reorder,true,
        moved_again,column_reorder,true,
        still_swapped,column_reorder,false,
        shifted_by_add,column_add,true,a
        shifted_by_drop,column_drop,true,a
