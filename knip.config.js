// Tests import the compiled code, which Knip maps back to its source.
export default {
  entry: [
    // Started or bundled by their paths.
    'chaos/worker/{main,event-main,inspect-main,script-probe}.ts!',
    'chaos/servers/{own-servers-only,kinesis-main,session-relay-main}.ts!',
    'chaos/store/move-raw-main.ts!',
    'chaos/sandbox/{anchor,launch}-main.ts!',
    'chaos/suite/format-hook.ts!',
    'chaos/run/scheduler/workflows.ts!',
    'chaos/run/event-paths/path-main.ts!',
    'chaos/engines/temporal/sandbox/{clock,waits,trial-context,search-attributes,faultless,call-site,run-changes,unversioned}.ts!',
    'suites/{order/workflows/order-saga,lead/workflows/lead-workflow}.ts!',
    'suites/{,bugs/,bugs/workflows/}*.ts!',
    'suites/bugs/{agents/qualify,events/announcing}.ts!',
    'bench/**/*.ts',
    'test/**/*.{ts,cjs}',
  ],
  project: ['{chaos,workflows,activities,suites}/**/*.ts!', '{bench,test}/**/*.ts'],
  // The build copies their WebAssembly.
  ignoreDependencies: ['tree-sitter-python', 'tree-sitter-go', 'tree-sitter-java'],
  ignoreBinaries: [
    'mvn',
    'apt-get',
    'dpkg-deb',
    'epmd',
    'go',
    'openssl',
    'patch',
    'rabbitmqctl',
    'saga-chaos',
  ],
  // A type that an exported function mentions is exported with it.
  ignoreExportsUsedInFile: { interface: true, type: true },
};
