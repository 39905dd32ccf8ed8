unit_tests:
  - name: the_accepted_state_undoes_unresolved_events
    model: int_seawall__known_columns
    config: {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('int_seawall__old_columns')
        format: sql
        rows: |
          select *, '' as parent_name, cast(null as integer) as column_identity, column_name = '_etl' as is_ignored
          from (values
              ('no_event',     1, 'fee',  'integer', true),
              ('no_event',     2, '_etl', 'integer', true),
              ('added',        1, 'fee',  'integer', true),
              ('renamed',      1, 'cost', 'integer', true),
              ('retyped',      1, 'fee',  'text',    true),
              ('now_nullable', 1, 'fee',  'integer', true),
              ('now_required', 1, 'fee',  'integer', false),
              ('all_at_once',  1, 'cost', 'text',    true),
              ('dropped',      1, 'id',   'integer', true),
              ('reordered',    1, 'cost', 'integer', true),
              ('reordered',    2, 'id',   'integer', true)
          ) as given (source_id, column_number, column_name, data_type, is_nullable)
      - input: ref('int_seawall__open_events')
        rows:
          - {source_id: added, change_type: column_add, column_name: fee}
          - {source_id: renamed, change_type: column_rename, column_name: cost, old_column_name: fee}
          - {source_id: retyped, change_type: type_change, column_name: fee, old_type: integer}
          - {source_id: now_nullable, change_type: nullability_change, column_name: fee}
          - {source_id: now_required, change_type: nullability_change, column_name: fee}
          - {source_id: all_at_once, change_type: column_rename, column_name: cost, old_column_name: fee}
          - {source_id: all_at_once, change_type: type_change, column_name: cost, old_type: integer}
          - {source_id: all_at_once, change_type: nullability_change, column_name: cost}
          - {source_id: dropped, change_type: column_drop, column_name: fee, old_type: date, old_is_nullable: false}
          - {source_id: not_compared, change_type: column_drop, column_name: fee, old_type: date}
          - {source_id: reordered, change_type: column_reorder, old_fingerprint: before}
          - {source_id: reordered, change_type: column_rename, column_name: cost, old_column_name: fee}
      - input: ref('stg_seawall__columns')
        rows:
          - {source_id: reordered, fingerprint: before, column_name: id, column_number: 1}
          - {source_id: reordered, fingerprint: before, column_name: fee, column_number: 2}
          - {source_id: reordered, fingerprint: other, column_name: id, column_number: 7}
    expect:
      format: csv
      rows: |
        source_id,last_name,accepted_name,accepted_type,accepted_is_nullable,accepted_number
        no_event,fee,fee,integer,true,1
        added,fee,,integer,true,1
        renamed,cost,fee,integer,true,1
        retyped,fee,fee,integer,true,1
        now_nullable,fee,fee,integer,false,1
        now_required,fee,fee,integer,true,1
        all_at_once,cost,fee,integer,false,1
        dropped,id,id,integer,true,1
        dropped,,fee,date,false,
        reordered,cost,fee,integer,true,2
        reordered,id,id,integer,true,1
