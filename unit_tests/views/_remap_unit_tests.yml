unit_tests:
  - name: a_remap_in_force_is_its_newest_entry_with_a_sure_column
    model: remaps
    config: {enabled: "{{ (project_name == 'seawall') | as_bool }}"}
    given:
      - input: ref('stg_seawall__remaps')
        format: csv
        rows: |
          entry_number,source_id,old_name,new_name,event_id
          1,s,a,b,first
          2,s,a,c,first
          3,s,b,c,second
          1,s,removed,c,third
          4,s,removed,,third
          1,s,lost,dropped,fourth
          1,s,doubted,guess,fifth
          1,other,a,c,sixth
      - input: ref('int_seawall__table_versions')
        rows:
          - {source_id: s, table_version: 1, fingerprint: old, is_current: false}
          - {source_id: s, table_version: 2, fingerprint: new, is_current: true}
      - input: ref('stg_seawall__columns')
        rows:
          - {source_id: s, fingerprint: old, column_name: dropped}
          - {source_id: s, fingerprint: new, column_name: c}
          - {source_id: s, fingerprint: new, column_name: guess}
      - input: ref('int_seawall__unresolved_events')
        rows:
          - {source_id: s, column_name: guess, change_kind: likely_rename}
          - {source_id: s, column_name: c, change_kind: type_widen}
    expect:
      rows:
        - {source_id: s, old_name: a, new_name: c, event_id: first}
        - {source_id: s, old_name: b, new_name: c, event_id: second}
