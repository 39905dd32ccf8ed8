select
    tracking_number,
    event_type,
    occurred_at
from {{ source('carriers', 'tracking_events') }}
