/** Imports point one way. A layer may import those after it, and none before it. */
const layers = [
  '(serve|server|worker|index)\\.ts|cli/|dev/',
  'app/',
  'activities/',
  'features/',
  'core/',
  'runtime/',
  '(client|testing)\\.ts|sdk/',
  'contracts/',
  'platform/',
];
const within = (patterns) => `^src/(${patterns.join('|')})`;
const values = { dependencyTypesNot: ['type-only'] };

/** Modules with no I/O. Beyond these shared ones, they are in folders named `rules`. */
const PURE = [
  '/rules/',
  '^src/contracts/',
  '^src/platform/(backoff|duration|errors|failure-count)\\.ts',
  '^src/platform/(text/|github/(rate-limit|repository-name)\\.ts|http/(address|form-field|parameters|schemas)\\.ts)',
  '^src/runtime/(loops/(contract|memo|memory)|runs/run|windows/window|health/report)\\.ts',
  '^src/runtime/upgrades/successor\\.ts',
  '^src/core/(why/(explanation|reference|timing)\\.ts|state/(snapshots/|jobs/(job|events)\\.ts))',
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
      name: 'only-the-list-names-features',
      from: {
        path: '^src/',
        pathNot: '^src/(features|activities|workflows)/|^src/app/features\\.ts',
      },
      to: { path: '^src/features/' },
    },
    {
      name: 'the-package-loads-no-server-code',
      from: { path: '^src/(index\\.ts|app/client/)' },
      to: { path: within(layers.slice(1, 5)), pathNot: '^src/app/client/', ...values },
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
    { name: 'no-cycles', from: {}, to: { circular: true } },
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
