create table orders (n serial primary key, reference text not null, key text unique);
create table points (reference text primary key, spent int not null);
