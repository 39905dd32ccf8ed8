with movements as (
    select issued_on as revenue_date, invoiced_amount as invoiced, 0 as refunded, 0 as fees
    from {{ ref('stg_billing__invoices') }}

    union all

    select refunded_on, 0, refunded_amount, 0
    from {{ ref('stg_billing__refunds') }}

    union all

    select charged_on, 0, 0, fee_amount
    from {{ ref('stg_payments__charges') }}
)

select
    revenue_date,
    sum(invoiced) as invoiced,
    sum(refunded) as refunded,
    sum(fees) as fees,
    sum(invoiced - refunded - fees) as net_revenue
from movements
group by revenue_date
