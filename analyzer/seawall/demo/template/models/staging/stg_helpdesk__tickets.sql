select
    ticket_id,
    customer_id,
    topic,
    status = 'open' as is_open,
    opened_at
from {{ source('helpdesk', 'tickets') }}
