/** The names that a module's text exports. Good enough for a hint or a guess, and it runs none of the code. */
export function exportedNames(source: string): string[] {
  const declared = source.matchAll(
    /^(?:export (?:async )?(?:function|const) |(?:module\.)?exports\.)([\w$]+)/gm,
  );
  const listed = [...source.matchAll(/^(?:export|module\.exports =) \{([^}]*)\}/gm)].flatMap(([, list]) =>
    list!.split(',').flatMap((item) => /^\s*(?:[\w$]+ as )?([\w$]+)\s*$/.exec(item)?.[1] ?? []),
  );
  return [...new Set([...[...declared].map(([, name]) => name!), ...listed])];
}
