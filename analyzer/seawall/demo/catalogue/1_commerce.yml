# The format is described in sources.py. Tables are filled in this order, so one may draw on those before it.
shop:
  about: The online store's database, replicated by change data capture.
  registry: {kind: internal, owner: storefront, contact: "#storefront-eng", pipeline: shop_cdc, runbook: "https://wiki.example.com/shop/schema-drift"}
  format: odcs
  terms: {domain: commerce, sensitivity: internal, retention: 3 years}
  tables:
    customers:
      about: One row per customer account.
      registry: {slo_tier: 1, contract_version: "2.3", notify: {channel: pagerduty, escalation_policy: data-oncall}}
      terms: {sensitivity: personal, retention: 2 years}
      notes:
        email: {description: Where receipts go., sensitivity: personal}
        country: {description: ISO 3166 code of the billing address., examples: [US, GB]}
      rows: 1800
      columns: |
        customer_id bigint not null = n
        email varchar not null = 'customer' || n || '@example.com'
        country varchar not null = pick('US US US US US CA CA GB IE')
        accepts_marketing boolean = chance(0.6)
        created_at timestamp not null = days_ago(90, 900)
    products:
      about: One row per coffee on sale, in one bag size.
      registry: {slo_tier: 2, contract_version: "1.2"}
      rows: "unnest(words('Guji Huila Nyeri Cerrado Antigua Gayo')) a(origin), unnest([250, 500, 1000]) b(grams)"
      columns: |
        product_id integer not null = n
        name varchar not null = origin || ' ' || grams || ' g'
        roast varchar = pick('light medium medium dark')
        bag_grams integer = grams
        list_price decimal(8,2) not null = round(grams / 25 + whole(4, 8)) - 0.05
    orders:
      about: One row per checkout or subscription renewal.
      registry: {slo_tier: 1, contract_version: "3.1", notify: {channel: pagerduty, escalation_policy: data-oncall}}
      notes:
        channel: {sensitivity: public}
      gates: [{check: accepted_values, column: channel, values: [web, app, subscription]}]
      rows: 6400
      columns: |
        order_id bigint not null = 100000 + n
        customer_id bigint not null = whole(1, 1800)
        status varchar not null = if(chance(0.04), 'cancelled', 'paid')
        channel varchar = pick('web web app subscription subscription')
        shipping_fee decimal(10,2) not null = pick('0 0 4.50 6.95')
        placed_at timestamp not null = days_ago(90 * (6400 - n) / 6400, 90 * (6401 - n) / 6400)
    order_items:
      about: One row per product in an order.
      registry: {slo_tier: 1, contract_version: "1.0", notify: {channel: pagerduty, escalation_policy: data-oncall}}
      gates: [{check: range, column: quantity, min: 1, mode: block}]
      quarantines_rows: true
      rows: "shop.orders o join shop.products p on p.product_id in (1 + hash(o.order_id) % 18, 1 + hash(-o.order_id) % 40)"
      columns: |
        order_item_id bigint not null = n
        order_id bigint not null
        product_id integer not null
        quantity integer not null = pick('1 1 1 1 2 2 3')
        unit_price decimal(10,2) not null = list_price
    subscriptions:
      about: One row per recurring delivery plan.
      registry: {slo_tier: 2, contract_version: "1.1"}
      gates: [{check: unique, column: subscription_id, mode: block}]
      rows: 620
      columns: |
        subscription_id bigint not null = n
        customer_id bigint not null = 2 * n
        product_id integer not null = whole(1, 18)
        interval_weeks integer not null = pick('1 2 2 4 4')
        status varchar not null = pick('active active active active paused cancelled')
        started_at timestamp not null = days_ago(0, 90)
    addresses:
      about: Delivery addresses, without the street.
      registry: {slo_tier: 3}
      rows: shop.customers
      columns: |
        address_id bigint = n
        customer_id bigint
        country varchar
        is_business boolean = chance(0.1)
    carts:
      about: Baskets that have not been checked out.
      registry: {slo_tier: 3}
      rows: 900
      columns: |
        cart_id bigint = n
        customer_id bigint = if(chance(0.4), whole(1, 1800), null)
        item_count integer = whole(1, 4)
        updated_at timestamp = days_ago(0, 30)
    discount_codes:
      about: Promotional codes.
      registry: {slo_tier: 3}
      rows: "unnest(words('WELCOME REFER WINBACK HARVEST')) a(stem), unnest([10, 15, 20]) b(share)"
      columns: |
        code varchar = stem || share
        percent_off integer = share
        expires_on date = days_ago(-120, 30)
    product_reviews:
      about: Star ratings left by customers.
      registry: {slo_tier: 3}
      rows: 540
      columns: |
        review_id bigint = n
        product_id integer = whole(1, 18)
        stars integer = pick('5 5 5 4 4 4 3 2')
        posted_at timestamp = days_ago(0, 90)
    gift_cards:
      about: Gift cards and what is left on them.
      registry: {slo_tier: 3}
      rows: 130
      columns: |
        gift_card_id varchar = code('gc')
        balance decimal(8,2) = amount(0, 100)
        issued_at timestamp = days_ago(0, 365)

billing:
  about: The invoicing service's database, replicated by change data capture.
  registry: {kind: internal, owner: billing-platform, contact: "#billing-eng", pipeline: billing_cdc, runbook: "https://wiki.example.com/billing/schema-drift"}
  format: odcs
  terms: {domain: finance, sensitivity: confidential, retention: 7 years}
  tables:
    invoices:
      about: One row per paid order. Finance reports revenue from it.
      registry: {slo_tier: 1, contract_version: "1.4", notify: {channel: pagerduty, escalation_policy: data-oncall}}
      terms:
        consumers: [{name: finance, contact: "#finance-ops", columns: [amount, issued_at]}]
        business_rules: [An invoice is never edited. A correction is a refund or a credit note.]
        examples:
          - {invoice_id: 500001, order_id: 100001, amount: 32.45, currency: USD, issued_at: "2026-03-02 09:14:00"}
          - {invoice_id: 500002, order_id: 100002, amount: 18.95, currency: USD, issued_at: "2026-03-02 09:31:00"}
      notes:
        order_id: {description: The order in shop.orders.}
        amount: {description: "Goods and shipping, with cents."}
        currency: {description: ISO 4217 code., examples: [USD]}
        issued_at: {description: In UTC.}
      rows: >-
        shop.orders join (select order_id, sum(quantity * unit_price) as goods from shop.order_items group by 1)
        using (order_id) where status = 'paid'
      columns: |
        invoice_id bigint not null = 500000 + n
        order_id bigint not null
        amount decimal(10,2) not null = goods + shipping_fee
        currency varchar not null = 'USD'
        issued_at timestamp not null = placed_at
    refunds:
      about: Money returned against an invoice.
      registry: {slo_tier: 1, contract_version: "1.0", notify: {channel: pagerduty, escalation_policy: data-oncall}}
      terms:
        consumers: [{name: finance, contact: "#finance-ops", version: "1", columns: [amount, refunded_at]}]
      rows: "billing.invoices where invoice_id % 41 = 0 and issued_at < days_ago(4, 4)"
      columns: |
        refund_id bigint not null = n
        invoice_id bigint not null
        amount decimal(10,2) not null
        reason varchar = pick('damaged late wrong_grind changed_mind')
        refunded_at timestamp not null = issued_at + to_hours(whole(20, 90))
    credit_notes:
      about: Goodwill credit towards a later order.
      registry: {slo_tier: 2, contract_version: "1.0"}
      rows: 85
      columns: |
        credit_note_id bigint not null = n
        customer_id bigint not null = whole(1, 1800)
        amount decimal(10,2) not null = pick('5 5 10 15')
        issued_at timestamp = days_ago(0, 90)
    tax_rates:
      about: Sales tax by country and kind of goods.
      registry: {slo_tier: 3}
      rows: "(values ('US', 0.07), ('CA', 0.13), ('GB', 0.20), ('IE', 0.23)) a(country, standard), unnest(words('coffee equipment')) b(goods)"
      columns: |
        country varchar
        goods varchar
        rate decimal(5,4) = if(goods = 'coffee', 0, standard)
    dunning_attempts:
      about: Retries of a renewal whose card was declined.
      registry: {slo_tier: 3}
      rows: 210
      columns: |
        attempt_id bigint = n
        subscription_id bigint = whole(1, 620)
        outcome varchar = pick('paid declined declined expired_card')
        attempted_at timestamp = days_ago(0, 90)

payments:
  about: The card processor, synced from its API.
  registry: {kind: vendor, owner: payments, contact: "#payments", pipeline: processor_sync, runbook: "https://wiki.example.com/payments/schema-drift"}
  terms: {domain: finance, sensitivity: confidential, retention: 7 years}
  tables:
    charges:
      about: One row per card payment, with the processor's fee.
      registry: {slo_tier: 1, contract_version: "1.2", notify: {channel: pagerduty, escalation_policy: data-oncall}}
      rows: billing.invoices
      columns: |
        charge_id varchar not null = code('ch')
        invoice_id bigint not null
        amount decimal(10,2) not null
        fee decimal(10,2) not null = 0.30 + 0.029 * amount
        method varchar = pick('card card card wallet')
        charged_at timestamp not null = issued_at
    payouts:
      about: Daily transfers to the bank.
      registry: {slo_tier: 2, contract_version: "1.0"}
      rows: "(select charged_at::date as day, sum(amount - fee) as net from payments.charges group by 1 order by 1)"
      columns: |
        payout_id varchar not null = code('po')
        amount decimal(12,2) not null = net
        arrives_on date not null = day + 2
    disputes:
      about: Charges that a cardholder contested.
      registry: {slo_tier: 2}
      rows: "payments.charges where invoice_id % 400 = 0"
      columns: |
        dispute_id varchar = code('dp')
        charge_id varchar
        amount decimal(10,2)
        status varchar = pick('won lost under_review')
