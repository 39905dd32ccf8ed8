sources:
  - name: rehearsal
    schema: SCRATCH
    config:
      meta:
        seawall: {slo_tier: 1, owner: rehearsal}
    tables:
      - name: steady
      - name: grown
      - name: renamed
      - name: retyped
      - name: dropped
      - name: failing
        config:
          meta:
            seawall:
              slo_tier: 1
              owner: rehearsal
              quality_gates: [{name: id_not_null, mode: block}]
