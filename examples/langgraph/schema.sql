create extension vector;
create table policies (text text not null, embedding vector(256) not null);
create table ledger (id serial primary key, ticket text not null, step text not null, type text not null, detail text not null);
