create table orders (
    id bigserial primary key,
    customer_id bigint not null references customers (id),
    total numeric(12, 2) not null,
    placed_at timestamptz not null default now()
);

create index orders_by_customer on orders (customer_id);
