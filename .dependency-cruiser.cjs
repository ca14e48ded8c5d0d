/** Imports point one way. A layer may import those after it, and none before it. */
const layers = [
  '(serve|server|worker|index|testing)\\.ts|cli/|dev/',
  'app/',
  'activities/',
  'features/',
  'core/',
  'runtime/',
  'platform/',
];
const within = (patterns) => `^src/(${patterns.join('|')})`;
const values = { dependencyTypesNot: ['type-only'] };

/** Modules with no I/O. Beyond these shared ones, they are in folders named `rules`. */
const PURE = [
  '/rules/',
  '^src/platform/(backoff|duration|errors|failure-count)\\.ts',
  '^src/platform/(text/|github/(rate-limit|repository-name)\\.ts|http/(address|form-field)\\.ts)',
  '^src/runtime/(loops/(contract|memo|memory)|runs/(run|item)|windows/window|health/report)\\.ts',
  '^src/runtime/upgrades/(older-worker|successor)\\.ts',
  '^src/core/(why/(explanation|reference|timing)\\.ts|state/(snapshots/|items\\.ts|jobs/(clocks|job|events|verdict)\\.ts))',
];

module.exports = {
  forbidden: [
    ...layers.slice(1).map((layer, index) => ({
      name: 'imports-point-one-way',
      from: { path: within([layer]) },
      to: { path: within([...layers.slice(0, index + 1), 'workflows/']) },
    })),
    {
      name: 'features-import-no-other-feature',
      from: { path: '^src/features/([^/]+)/' },
      to: { path: '^src/features/', pathNot: '^src/features/$1/' },
    },
    {
      name: 'only-commands-use-the-sdk',
      from: { path: within(layers.slice(1)), pathNot: 'command' },
      to: { path: '^src/sdk/' },
    },
    {
      name: 'the-sdk-loads-no-server-code',
      from: { path: '^src/(sdk/|(index|testing)\\.ts)' },
      to: { path: within(layers.slice(0, 5)), pathNot: PURE, ...values },
    },
    {
      name: 'rules-do-no-io',
      from: { path: PURE },
      to: {
        pathNot: [
          ...PURE,
          '^(node:)?(buffer|crypto|net)$',
          'node_modules/(zod|fastest-levenshtein|json-with-bigint|luxon|croner)/',
        ],
        ...values,
      },
    },
    {
      name: 'workflows-are-deterministic',
      from: { path: '^src/workflows/' },
      to: {
        pathNot: ['^src/workflows/', ...PURE, 'node_modules/@temporalio/workflow/'],
        ...values,
      },
    },
    { name: 'no-cycles', from: {}, to: { circular: true, viaOnly: values } },
    {
      name: 'no-dev-dependencies',
      from: {},
      to: { dependencyTypes: ['npm-dev'], dependencyTypesNot: ['type-only', 'npm'] },
    },
  ].map((rule) => ({ ...rule, severity: 'error' })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'node', 'default', 'types'],
    },
  },
};
