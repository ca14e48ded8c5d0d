// The drill's issue bot, the issues that it meets, and what it must leave at GitHub.
import { commentBody, eventEnvelope, issueBody } from '../../dist/dev/github/bodies.js';
import { timestamp } from '../../dist/dev/github/state.js';
import { hasOneComment } from '../labeller.js';
import { runBot } from '../named-bot.js';
import { shuffled } from './events.js';
import { allRow, OTHER_LABELS, writesTo } from './writes.js';

const LABEL = 'triage';
const QUESTION = 'A question';
/** How each begins, and whether the bot must have written to it in the end. */
const KINDS = [
  { isWanted: true },
  { isWanted: false, given: { title: QUESTION }, isCommented: true },
  // Mostly in the second of its opening, so that only GitHub can say which event is the later one.
  { isWanted: true, given: { title: QUESTION }, isEditedAtOnce: true },
  { isWanted: false, given: { state: 'closed' } },
  // So that there is a comment to edit.
  { isWanted: true, isCommented: true, isEditedNextRound: true },
];

const thanksFor = ({ title }) => `Thanks for reporting "${title}".`;

function triage({ issue }) {
  if (issue.state !== 'open') return;
  return issue.title === QUESTION
    ? { want: { labels: [], comments: { thanks: null } } }
    : { want: { labels: [LABEL], comments: { thanks: thanksFor(issue) } } };
}

export async function startIssueBot({ github, hook }, server, repository, random) {
  const stop = await runBot(
    server,
    'triage',
    { on: 'issue', concurrency: 4, onError: () => undefined },
    triage,
    { repositories: [repository.fullName], permissions: { issues: 'write' } },
  );
  const opened = [];
  const eventOf = (event, action, issue, more) => [
    event,
    { action, issue: issueBody(issue), ...more, ...eventEnvelope(repository) },
  ];
  function edit(issue) {
    Object.assign(issue, { title: `${issue.title}, edited`, updated_at: timestamp() });
    return eventOf('issues', 'edited', issue);
  }

  return {
    stop,

    /** Opens one issue. Its events come in any order. */
    async liveOut() {
      const kind = KINDS[opened.length % KINDS.length];
      const earlier = kind.isEditedNextRound && opened.at(-KINDS.length)?.issue;
      const issue = github.addIssue(repository, { labels: OTHER_LABELS, ...kind.given });
      opened.push({ issue, ...kind });
      const events = [eventOf('issues', issue.state === 'open' ? 'opened' : 'closed', issue)];
      if (kind.isCommented) {
        const comment = commentBody(github.addComment(issue));
        events.push(eventOf('issue_comment', 'created', issue, { comment }));
      }
      if (kind.isEditedAtOnce) events.push(edit(issue));
      if (earlier) events.push(edit(earlier));
      for (const [event, payload] of shuffled(events, random))
        await github.emit(event, payload, { hook });
    },

    check() {
      const wanted = new Set(opened.flatMap(({ issue, isWanted }) => (isWanted ? issue : [])));
      // With those of the other repository, which is outside the bot's scope.
      const others = [...github.repositories.values()]
        .flatMap(({ issues }) => [...issues.values()])
        .filter((issue) => !wanted.has(issue));
      // By the requests, since a label that was put on and taken off again leaves no trace.
      const written = new Set(
        writesTo(github).map(({ path }) => /^.*?\/issues\/\d+/.exec(path)?.[0]),
      );
      const labels = [...OTHER_LABELS, LABEL].sort().join();
      return [
        allRow(
          'Issues with the wanted labels',
          [...wanted],
          (issue) => issue.labels.toSorted().join() === labels,
        ),
        allRow('Issues with exactly one comment, up to date', [...wanted], (issue) =>
          hasOneComment(issue, thanksFor(issue)),
        ),
        allRow(
          'Other issues that got no write',
          others,
          ({ repository, number }) =>
            !written.has(`/repos/${repository.fullName}/issues/${number}`),
        ),
      ];
    },
  };
}
