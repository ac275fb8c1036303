CREATE TABLE customers (id bigint PRIMARY KEY, name varchar(200) NOT NULL);
CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint NOT NULL, total numeric(10, 2));

INSERT INTO customers VALUES (1, 'Mill Bakery'), (2, 'Lock Café');
INSERT INTO orders VALUES (1, 1, 18.50), (2, 2, 7.25), (3, 1, 42.00);
