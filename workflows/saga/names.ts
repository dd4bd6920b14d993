// A step's full name is in its keys and its record, so no two steps may share one: `ship/label`, `hold[teapot]`.

/** Quotes a text that could be taken for several parts, or that Postgres would refuse. */
function part(text: string): string {
  return /^[^/[\]"\p{Cc}\p{Cs}]+$/u.test(text) ? text : JSON.stringify(text);
}

export function stepName(parent: string | undefined, name: string): string {
  return parent === undefined ? part(name) : `${parent}/${part(name)}`;
}

export function itemName(step: string, key: string): string {
  return `${step}[${part(key)}]`;
}

/** Whether the name is that of one of the step's items, or of a step of its child saga. */
export function isWithin(name: string, step: string): boolean {
  return name.startsWith(`${step}/`) || name.startsWith(`${step}[`);
}

export function isPartOf(name: string, step: string): boolean {
  return name === step || isWithin(name, step);
}
