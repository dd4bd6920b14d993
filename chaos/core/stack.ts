const FRAME = /^\s*at (?:async )?(?:.*? \()?((?:\/|[A-Za-z]:\\).*:\d+):\d+\)?$/;
const MOST_FRAMES = 10;

/** A stack trace's frames outside Temporal's SDK, each as `file:line`, the innermost first. Only that one may be a library's. */
export function framesOf(stack: string): string[] {
  const frames = stack.split('\n').flatMap((line) => FRAME.exec(line)?.[1] ?? []);
  return [...new Set(frames)]
    .filter((frame) => !/[\\/]@temporalio[\\/]/.test(frame))
    .filter((frame, index) => index === 0 || !/[\\/]node_modules[\\/]/.test(frame))
    .slice(0, MOST_FRAMES);
}
