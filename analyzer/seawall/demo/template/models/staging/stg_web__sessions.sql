select
    session_id,
    customer_id,
    referrer,
    started_at
from {{ source('web', 'sessions') }}
