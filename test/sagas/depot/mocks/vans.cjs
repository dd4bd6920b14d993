require('node:http')
  .createServer((request, response) => response.end('{}'))
  .listen(process.env.PORT ?? 4101, '127.0.0.1');
