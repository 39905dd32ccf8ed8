web:
  about: Events from the website and the app.
  registry: {kind: internal, owner: web-platform, contact: "#web-platform", pipeline: event_stream, slo_tier: 3}
  tables:
    sessions:
      about: One row per visit.
      registry: {slo_tier: 2}
      rows: 12000
      columns: |
        session_id integer = 2146000000 + n
        customer_id bigint = if(chance(0.35), whole(1, 1800), null)
        referrer varchar = pick('direct direct search search social email')
        device varchar = pick('phone phone desktop tablet')
        started_at timestamp = days_ago(0, 30)
    page_views:
      about: One row per page shown.
      rows: "web.sessions, range(2) views(step)"
      columns: |
        session_id bigint
        path varchar = pick('/ /coffee /coffee /subscribe /brew-guides /cart')
        viewed_at timestamp = started_at + to_seconds(step * whole(5, 90))
    experiment_assignments:
      about: Which variant of a test each customer sees.
      rows: shop.customers
      columns: |
        customer_id bigint
        experiment varchar = 'one_page_checkout'
        variant varchar = pick('control treatment')
    search_queries:
      about: What visitors typed into the search box.
      rows: "web.sessions where session_id % 12 = 0"
      columns: |
        session_id bigint
        query varchar = pick('decaf espresso ethiopia gift grinder filter')
        result_count integer = whole(0, 18)

crm:
  about: The wholesale team's CRM, synced from its API.
  registry: {kind: vendor, owner: wholesale-ops, contact: "#wholesale", pipeline: crm_sync, slo_tier: 2}
  terms: {domain: sales, sensitivity: confidential}
  tables:
    accounts:
      about: Businesses that buy, or might buy, wholesale.
      rows: "unnest(words('Harbour Corner Market Station Garden Bridge')) a(place), unnest(words('Cafe Bakery Hotel Grocer')) b(trade)"
      columns: |
        account_id integer = n
        name varchar = place || ' ' || trade
        segment varchar = lower(trade)
        created_at timestamp = days_ago(90, 700)
    deals:
      about: One row per wholesale opportunity.
      registry: {contract_version: "2.1"}
      rows: 70
      columns: |
        deal_id varchar not null = code('deal')
        account_id integer not null = whole(1, 24)
        stage varchar not null = pick('sampling quoted won won lost')
        annual_value decimal(12,2) = 100 * whole(20, 300)
        opened_on date = days_ago(0, 180)
    activities:
      about: Calls, visits and tastings.
      registry: {slo_tier: 3}
      rows: 320
      columns: |
        activity_id integer = n
        account_id integer = whole(1, 24)
        activity_type varchar = pick('call call visit tasting')
        occurred_at timestamp = days_ago(0, 180)

email:
  about: The email marketing service, synced from its API.
  registry: {kind: vendor, owner: growth, contact: "#growth", pipeline: email_sync, slo_tier: 3}
  tables:
    campaigns:
      about: One row per mailing.
      rows: 12
      columns: |
        campaign_id integer = n
        theme varchar = pick('new_harvest brew_guide winback gift_guide')
        sent_at timestamp = days_ago(7 * (13 - n), 7 * (13 - n))
    sends:
      about: One row per message to a customer.
      rows: "email.campaigns, shop.customers where accepts_marketing"
      columns: |
        campaign_id integer
        customer_id bigint
        was_opened boolean = chance(0.38)
    unsubscribes:
      about: Customers who must not be mailed again.
      registry: {slo_tier: 2}
      rows: "shop.customers where not accepts_marketing and customer_id % 5 = 0"
      columns: |
        customer_id bigint
        unsubscribed_at timestamp = days_ago(0, 90)

ads:
  about: Reports from advertising platforms.
  registry: {kind: vendor, owner: growth, contact: "#growth", pipeline: ads_sync}
  tables:
    daily_spend:
      about: Cost and clicks, by day and channel.
      registry: {slo_tier: 2}
      rows: "range(1, 91) a(age), unnest(words('search social podcast')) b(channel)"
      columns: |
        spent_on date = days_ago(age, age)
        channel varchar
        cost decimal(10,2) = amount(40, 160)
        clicks integer = whole(30, 220)
    keywords:
      about: Search terms with a bid on them.
      registry: {slo_tier: 3}
      rows: "unnest(words('fresh organic decaf espresso')) a(quality), unnest(words('beans coffee subscription')) b(thing)"
      columns: |
        keyword varchar = quality || ' ' || thing
        max_bid decimal(5,2) = amount(0.4, 2.5)

market:
  about: Public data feeds.
  registry: {kind: external, owner: data-platform, contact: "#data-platform", pipeline: public_feeds, slo_tier: 3}
  tables:
    exchange_rates:
      about: Units of each currency to the US dollar.
      rows: "range(1, 91) a(age), (values ('CAD', 1.36), ('EUR', 0.92), ('GBP', 0.79)) b(currency, usual)"
      columns: |
        quoted_on date = days_ago(age, age)
        currency varchar
        rate decimal(10,6) = usual * amount(0.99, 1.01)
    coffee_futures:
      about: The closing price of arabica.
      rows: 90
      columns: |
        traded_on date = days_ago(n, n)
        cents_per_pound decimal(7,2) = 310 + 12 * sin(n / 9) + amount(-3, 3)
    origin_weather:
      about: Daily weather in the growing regions.
      rows: "range(1, 91) a(age), unnest(words('Guji Huila Nyeri Cerrado')) b(region)"
      columns: |
        observed_on date = days_ago(age, age)
        region varchar
        rain_mm decimal(5,1) = if(chance(0.4), amount(0, 30), 0)
        low_celsius decimal(4,1) = amount(9, 18)
    port_delays:
      about: How long containers wait to be unloaded.
      rows: "range(1, 14) a(age), unnest(words('Oakland Seattle Felixstowe')) b(port)"
      columns: |
        week_ending date = days_ago(7 * age, 7 * age)
        port varchar
        median_wait_days decimal(4,1) = amount(0.5, 6)

sheets:
  about: Spreadsheets that someone once connected. With no registry entry, they count as Tier 3 and unowned.
  tables:
    sales_targets:
      about: Monthly revenue targets.
      rows: 12
      columns: |
        month date = date_trunc('year', days_ago(0, 0)) + to_months(n::integer - 1)
        target integer = 1000 * (90 + 2 * n)
    trade_show_leads:
      about: Badges scanned at the stand.
      rows: 45
      columns: |
        email varchar = 'visitor' || n || '@example.org'
        interest varchar = pick('wholesale private_label equipment')
    competitor_prices:
      about: Shelf prices of a 250 g bag, noted by hand.
      rows: 30
      columns: |
        shop_type varchar = pick('supermarket roaster online')
        price decimal(5,2) = whole(9, 22) - 0.01
        seen_on date = days_ago(0, 200)
