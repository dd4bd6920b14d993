/** The harness's folders, from the top. One imports only from the rows below its own. */
const LAYERS = [
  ['cli'],
  ['init', 'ui'],
  ['run'],
  ['engines', 'reports'],
  ['search', 'trial', 'store'],
  ['faults', 'invariants', 'stand-ins', 'worker'],
  ['protocols', 'servers', 'suite'],
  ['sandbox'],
  ['network', 'operations'],
  ['core'],
];

const under = (folders) => `^chaos/(${folders.join('|')})/`;

export default {
  forbidden: [
    { name: 'no-circle', from: {}, to: { circular: true } },
    { name: 'no-unresolved', from: {}, to: { couldNotResolve: true, path: '^\\.' } },
    ...LAYERS.flatMap((row, index) =>
      row.map((folder) => ({
        name: `layer-${folder}`,
        from: { path: under([folder]) },
        to: { path: '^chaos/', pathNot: under([folder, ...LAYERS.slice(index + 1).flat()]) },
      })),
    ),
    {
      name: 'outside-the-layers',
      from: {},
      to: { path: '^chaos/(?!index\\.ts$)', pathNot: under(LAYERS.flat()) },
    },
    {
      name: 'core-has-no-io',
      from: { path: under(['core']) },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?timers/promises$' },
    },
  ].map((rule) => ({ severity: 'error', ...rule })),
  options: {
    // Imports of types count too.
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules' },
  },
};
