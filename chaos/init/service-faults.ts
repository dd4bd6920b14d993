// Turns on the faults that only some services commit, where a run has shown the shape that each needs.
import type { FaultSetting, ReplyWords } from '../core/fault-settings.js';
import { entriesOf, type Journal } from '../core/journal.js';
import { pointId, type Point } from '../core/plan.js';
import { inWords } from '../core/printable.js';
import { partsOf, type StandInSettings } from '../core/stand-in.js';
import { unique } from '../core/unique.js';
import { UNDER_WAY } from '../faults/service/pending-reply.js';
import { namesOf, serviceChances } from '../search/service-chances.js';
import { codeOf, comment, quoted } from './code-text.js';
import { documentedStatuses } from './documented-statuses.js';

export interface ServiceProposal {
  kind: string;
  setting: FaultSetting;
  /** A sentence for each piece of evidence. */
  reasons: string[];
}

/** Such a status is about the call, and not about a thing that could be under way. */
const OF_THE_CALL = /^(ok|success)$/i;
const FAILED = [/^fail/i, /declin|reject|error|denied/i];

type Entries = Pick<Journal, 'entries'>;

const standInAt = (all: Entries, at: Point): ReturnType<typeof entriesOf<'exchange'>>[0]['standIn'] =>
  entriesOf(all, 'exchange').find((each) => pointId(each.at) === pointId(at))?.standIn;

async function pendingAt(
  at: Point,
  all: Entries,
  standIns: StandInSettings,
): Promise<{ words: ReplyWords | true; reason: string } | undefined> {
  const call = at.call!;
  const { word } = entriesOf(all, 'offer').find((each) => each.word && pointId(each.at) === pointId(at))!;
  const played = standInAt(all, at);
  const { source } = partsOf((played && standIns[played.name]) ?? true);
  const file = source === true || played?.mocked ? undefined : source;
  const { words = [], isComplete = false } = file ? await documentedStatuses(file, call) : {};
  const pending = words.find((each) => UNDER_WAY.test(each));
  if (pending) {
    const failed = FAILED.map((form) => words.find((each) => form.test(each))).find(Boolean);
    return { words: { pending, failed }, reason: `By ${file}, ${call} can be "${pending}".` };
  }
  if (isComplete || played?.madeUp || OF_THE_CALL.test(word!)) return undefined;
  return {
    words: true,
    reason: `GUESS: ${call} answers with the status "${word}", so it may also answer "pending".`,
  };
}

async function pendingProposal(
  points: Point[],
  all: Entries,
  standIns: StandInSettings,
): Promise<ServiceProposal[]> {
  const [setting, reasons]: [Record<string, ReplyWords | true>, string[]] = [{}, []];
  for (const call of namesOf(points)) {
    const found = await pendingAt(
      points.find((at) => at.call === call)!,
      all,
      standIns,
    );
    if (!found) continue;
    setting[call] = found.words;
    reasons.push(found.reason);
  }
  const isPlain = Object.values(setting).every((words) => words === true);
  return reasons.length > 0
    ? [{ kind: 'pending-reply', setting: isPlain ? Object.keys(setting) : setting, reasons }]
    : [];
}

/** `journals` are those of the clean trial, and of the trials in which a step failed. */
export async function proposeServiceFaults(
  journals: Journal[],
  standIns: StandInSettings = {},
): Promise<ServiceProposal[]> {
  const all = { entries: journals.flatMap(({ entries }) => entries) };
  const chances = serviceChances(journals);
  const propose = (
    kind: string,
    isSeen: (at: Point) => boolean,
    reason: (names: string) => string,
  ): ServiceProposal[] => {
    const names = namesOf(chances.get(kind)!.filter(isSeen));
    return names.length > 0 ? [{ kind, setting: names, reasons: [reason(inWords(names))] }] : [];
  };
  // A stand-in with no source says back what it was sent, which shows nothing of the service.
  const isReal = (at: Point): boolean => !standInAt(all, at)?.madeUp;
  // Two different messages may be commands, whose order is their sender's to keep.
  const comesAgain = ({ activity }: Point): boolean =>
    entriesOf(all, 'message').some(({ at }) => at.activity === activity && at.occurrence > 1);
  return [
    ...(await pendingProposal(chances.get('pending-reply')!, all, standIns)),
    ...propose(
      'partial-batch',
      isReal,
      (names) => `The reply to ${names} reports on each entry, so one may fail alone.`,
    ),
    ...propose(
      'stale-read',
      isReal,
      (names) => `GUESS: ${names} can follow a write. Delete this if that service's reads never lag.`,
    ),
    ...propose(
      'message-swap',
      comesAgain,
      (names) => `GUESS: ${names} is sent more than once. Delete this if its sender keeps the order.`,
    ),
  ];
}

/** The suite's `faults`. The kinds in `resent` are commented out, as only the user knows whether their callers resend. */
export function faultLines(proposals: ServiceProposal[], resent: string[]): string[] {
  const advice = comment(
    'If your callers may send twice, turn this on, and put their start options under `start`.',
  );
  const switches = resent.map((kind) => `${quoted(kind)}: true`).join(', ');
  if (proposals.length === 0) return [advice, comment(`faults: { ${switches} },`)];
  const lines = proposals.flatMap(({ kind, setting, reasons }) => [
    ...unique(reasons).map(comment),
    `${quoted(kind)}: ${codeOf(setting)},`,
  ]);
  return ['faults: {', ...[...lines, advice, comment(`${switches},`)].map((line) => `  ${line}`), '},'];
}
