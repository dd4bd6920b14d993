// What a saga is compared with when it begins on one version of the code and ends on another.
import type { Baseline } from '../core/baseline.js';
import { withoutTrial, type Journal } from '../core/journal.js';
import { unique } from '../core/unique.js';
import { accountOf } from './account.js';
import { baselineOf, widen } from './baseline.js';
import { callsOf, effectsOf } from './operation.js';

/** By activity: all that it asked services and stores to write. */
export function writesOf(journal: Journal): Map<string, string> {
  return new Map(
    [...accountOf(journal).byActivity].map(([activity, own]) => {
      const contents = [
        ...effectsOf(own).map(({ content, detail }) => content ?? withoutTrial(detail ?? '')),
        ...callsOf(own).map(({ exchange }) => exchange?.write?.content),
      ];
      return [activity, unique(contents.filter(Boolean)).sort().join()];
    }),
  );
}

const firstArguments = (journal: Journal, activity: string): string | undefined =>
  accountOf(journal).byActivity.get(activity)?.[0]?.args;

/** It has to do what both versions do, and may do what either does. `old` and `current` are their clean trials. */
export function acrossDeploy(from: string, old: Journal[], current: Journal, usual: Baseline): Baseline {
  const earlier = old.map(baselineOf).reduce(widen);
  const left = [...usual.done];
  const done = earlier.done.filter((step) => left.includes(step) && left.splice(left.indexOf(step), 1));
  const [before, after] = [Object.keys(earlier.schedulings ?? {}), Object.keys(usual.schedulings ?? {})];
  const writes = old.map(writesOf);
  const most = (one: Record<string, number> = {}, other = one): Record<string, number> =>
    Object.fromEntries(
      Object.keys({ ...one, ...other }).map((key) => [key, Math.max(one[key] ?? 0, other[key] ?? 0)]),
    );
  return {
    ...widen(usual, earlier),
    done,
    undone: unique([...(earlier.undone ?? []), ...(usual.undone ?? [])]),
    committed: usual.committed?.filter((event) => earlier.committed?.includes(event)),
    schedulings: { ...earlier.schedulings, ...usual.schedulings },
    calls: most(earlier.calls, usual.calls),
    durationsMs: most(earlier.durationsMs, usual.durationsMs),
    timers: Math.max(earlier.timers ?? 0, usual.timers ?? 0) || undefined,
    deploy: {
      from,
      added: after.filter((name) => !before.includes(name)),
      removed: before.filter((name) => !after.includes(name)),
      newArguments: after.filter((name) =>
        old.every(
          (each) =>
            firstArguments(each, name) === firstArguments(old[0]!, name) &&
            firstArguments(each, name) !== (firstArguments(each, name) && firstArguments(current, name)),
        ),
      ),
      writes: Object.fromEntries(
        [...writesOf(current)].filter(
          ([name, text]) => text && writes.every((each) => each.get(name) === text),
        ),
      ),
    },
  };
}
