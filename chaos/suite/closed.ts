import { z } from 'zod';
import { nearest } from '../core/nearest.js';

/** An object whose unknown keys are errors, with a hint. */
export function closed<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `Unknown key "${issue.keys[0]}".${nearest(issue.keys[0]!, Object.keys(shape))}`
        : undefined,
  });
}
