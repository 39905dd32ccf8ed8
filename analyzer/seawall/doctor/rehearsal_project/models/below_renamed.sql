select sum(fee) as fees from {{ ref('from_renamed') }}
