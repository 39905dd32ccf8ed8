{{ config(materialized=seawall.public_materialization()) }}

select
    contracts.source_id,
    contracts.contract_version,
    contracts.contract_id,
    contracts.is_current,
    fields.field_name as column_name,
    fields.field_number as ordinal_position,
    fields.data_type,
    fields.is_nullable,
    fields.description,
    fields.renamed_from,
    fields.details,
    contracts.is_live
from
    {{ seawall.input("contracts") }} as contracts
    {{ seawall.left_join() }}
    {{ seawall.from_log("contract_fields") }} as fields on contracts.contract_id = fields.contract_id
    {{ seawall.where_joined("contracts.contract_id = fields.contract_id and fields.parent_name is null") }}
