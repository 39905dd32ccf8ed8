alter table orders add column coupon_code varchar(20);
