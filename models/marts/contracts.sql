{{ config(materialized=seawall.public_materialization()) }}

with
    texts as (
        select
            contracts.*,
            sources.source_id is not null as is_current,
            min(contracts.recorded_at) over (
                partition by contracts.source_id, contracts.version_key
            ) as published_at,
            row_number() over (
                partition by contracts.source_id, contracts.version_key
                order by case when sources.source_id is null then 2 else 1 end, contracts.revision desc
            ) as recency
        from {{ seawall.input("stg_seawall__contracts") }} as contracts
        left join
            {{ seawall.input("int_seawall__sources") }} as sources
            on contracts.contract_id = sources.contract_id
    )

select
    source_id, contract_version, contract_id, is_current, allows_additional_fields, defined_in, published_at
from texts
where recency = 1
