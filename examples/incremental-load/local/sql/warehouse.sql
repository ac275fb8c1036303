CREATE TABLE customers (id bigint PRIMARY KEY, name varchar(40) NOT NULL);
CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint NOT NULL, total numeric(10, 2));
CREATE TABLE watermarks (table_name text PRIMARY KEY, last_id bigint NOT NULL);
CREATE TABLE load_errors (table_name text NOT NULL, message text NOT NULL);

INSERT INTO watermarks VALUES ('customers', 0), ('orders', 0);
