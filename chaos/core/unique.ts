export const unique = <T>(items: T[]): T[] => [...new Set(items)];

/** Undefined for none, so that a stored field is left out rather than empty. */
export const uniqueIfAny = <T>(items: T[]): T[] | undefined => (items.length > 0 ? unique(items) : undefined);
