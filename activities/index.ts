export * from './events/index.js';
export * from './kafka/index.js';
export * from './kinesis/index.js';
export * from './saga/index.js';
export * from './tools/index.js';
