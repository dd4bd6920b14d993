const FRAME = /^\s*at (?:async )?(?:.*? \()?((?:\/|[A-Za-z]:\\).*:\d+):\d+\)?$/;
const MOST_FRAMES = 5;

/** A stack trace's frames outside Temporal's SDK, each as `file:line`, the innermost first. */
export function framesOf(stack: string): string[] {
  const frames = stack.split('\n').flatMap((line) => FRAME.exec(line)?.[1] ?? []);
  return [...new Set(frames)].filter((frame) => !/[\\/]@temporalio[\\/]/.test(frame)).slice(0, MOST_FRAMES);
}
