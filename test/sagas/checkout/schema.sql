create table orders (n serial primary key, reference text not null, key text unique);
