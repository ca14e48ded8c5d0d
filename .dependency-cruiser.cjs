/** Imports point one way. A layer may import those after it, and none before it. */
const layers = [
  'cli/',
  '(serve|server|worker|index)\\.ts|sdk/|local/',
  'http/',
  'why/',
  'health/|checks/|supervision/',
  'registry\\.ts',
  'activities/',
  'intake/|alerts/',
  'store/',
  'clients/',
  'config/',
  'rules/',
];
const within = (patterns) => `^src/(${patterns.join('|')})`;

module.exports = {
  forbidden: [
    ...layers.slice(1).map((layer, index) => ({
      name: 'imports-point-one-way',
      from: { path: within([layer]) },
      to: { path: within([...layers.slice(0, index + 1), 'workflows/']) },
    })),
    {
      name: 'rules-do-no-io',
      from: { path: '^src/rules/' },
      to: {
        pathNot: [
          '^src/rules/',
          '^(node:)?(crypto|net)$',
          'node_modules/(zod|fastest-levenshtein|json-with-bigint|luxon|@octokit/[a-z-]*types)/',
        ],
      },
    },
    {
      name: 'workers-keep-to-their-own-folder',
      from: { path: '^src/activities/([^/]+)/' },
      to: { path: '^src/activities/[^/]+/', pathNot: '^src/activities/$1/' },
    },
    {
      name: 'workflows-are-deterministic',
      from: { path: '^src/workflows/' },
      to: {
        pathNot: ['^src/(workflows|rules)/', 'node_modules/@temporalio/workflow/'],
        dependencyTypesNot: ['type-only'],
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
