require('node:http')
  .createServer((request, response) => response.end('{}'))
  .listen(process.env.PORT ?? 4102, '127.0.0.1');
