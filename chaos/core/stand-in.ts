/**
 * What the user says of some calls, by names such as `POST /v1/charges`, in which `*` stands for any text. An object's
 * fields are laid over the stand-in's own reply. A number is a status, and anything else is the whole body.
 */
export type Replies = Record<string, Record<string, unknown> | unknown[] | string | number | boolean | null>;

/** The URL of a mock, the path of a HAR recording or an OpenAPI document, or `true` for a plain success with a fresh id. */
export type StandInSource = string | true;

/** What plays each hosted API, by `host` or `host:port`. */
export type StandInSettings = Record<string, StandInSource | { source?: string; replies: Replies }>;

/** What a stand-in knows of a reply that it gave. */
export interface StandInRecord {
  /** Its key in the suite's `standIns`. */
  name: string;
  /** For an accepted write: its place in the log. A repeat that was known by its key has the place of the first. */
  entry?: number;
  repeat?: true;
  /** The user's mock decided what the request did. */
  mocked?: true;
  /** No source says what the service would have answered. */
  madeUp?: true;
  /** The scripted model answered. A real one might have said the same. */
  scripted?: true;
  /** The reply has the documented form, but its values are samples. */
  sampled?: true;
  /** The real service's reply may have hung on the trial's earlier writes, and this one does not. */
  stale?: true;
  /** Its idempotency key came before with other contents, to which services react in different ways. */
  keyReused?: true;
}

export function partsOf(setting: StandInSettings[string]): { source: StandInSource; replies: Replies } {
  return typeof setting === 'object'
    ? { source: setting.source ?? true, replies: setting.replies }
    : { source: setting, replies: {} };
}
