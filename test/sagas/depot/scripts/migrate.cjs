const { Client } = require('pg');

const client = new Client(process.env.DEPOT_STORE);
client
  .connect()
  .then(() => client.query('create table slots (parcel text primary key)'))
  .then(() => client.end());
