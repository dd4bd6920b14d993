/** The files that a workflow bundle was made from, each with its text. None if it has no source map. */
export function bundledFiles(bundle: string): [file: string, text: string][] {
  const start = bundle.lastIndexOf('//# sourceMappingURL=data:');
  if (start < 0) return [];
  const map = Buffer.from(bundle.slice(bundle.indexOf('base64,', start) + 'base64,'.length), 'base64');
  const { sources, sourcesContent } = JSON.parse(map.toString()) as Record<
    string,
    (string | null)[] | undefined
  >;
  return (sources ?? []).map((file, index) => [file ?? '', sourcesContent?.[index] ?? '']);
}
