// All that the page shows is decided by its address, so Back, reloading and shared links need nothing more.

export interface Filter {
  text?: string;
  verdict?: string;
  /** The name of a set of trials, such as those of a finding. */
  only?: string;
  page?: string;
}

export function trialLink(id: string): string {
  return `#trial?${new URLSearchParams({ id }).toString()}`;
}

export function listLink(filter: Filter): string {
  const given = Object.entries(filter as Record<string, string>).filter(([, value]) => value);
  return given.length > 0 ? `#trials?${new URLSearchParams(given).toString()}` : '#trials';
}

export function readLink(hash: string): { section: string; id?: string } & Filter {
  const [section, query] = hash.slice(1).split(/\?(.*)/s);
  return { ...Object.fromEntries(new URLSearchParams(query)), section: section! };
}
