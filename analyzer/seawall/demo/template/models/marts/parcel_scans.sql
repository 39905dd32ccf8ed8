{{ config(materialized='incremental', unique_key=['tracking_number', 'event_type']) }}

select tracking_number, event_type, occurred_at
from {{ ref('stg_carriers__tracking_events') }}
{% if is_incremental() %}
    -- Each build takes only the last hour, so a longer pause leaves a gap.
    where occurred_at between current_timestamp - interval '1 hour' and current_timestamp
{% endif %}
