// The peer of the labeller. It listens only to the events that can change its answer, and writes only what differs.
// With no state, it takes every label that the config names for its own.
import { parse } from 'yaml';
import { serveProbot } from './serve-probot.js';

const MARKER = '<!-- summary -->\n';

async function label(context) {
  const { octokit, payload } = context;
  const { issues, pulls, repos } = octokit.rest;
  // `context.config` makes the same one request, for a media type that the simulated GitHub lacks.
  const { data } = await repos.getContent(context.repo({ path: '.github/areas.yml' }));
  const areas = parse(Buffer.from(data.content, 'base64').toString());
  const files = await octokit.paginate(pulls.listFiles, context.pullRequest({ per_page: 100 }));
  const isWanted = (area) => files.some(({ filename }) => filename.startsWith(areas[area]));
  const present = payload.pull_request.labels.map(({ name }) => name);
  const labels = Object.keys(areas).filter((area) => isWanted(area) && !present.includes(area));
  if (labels.length > 0) await issues.addLabels(context.issue({ labels }));
  for (const name of present)
    if (name in areas && !isWanted(name)) await issues.removeLabel(context.issue({ name }));

  const body = `${MARKER}${files.length} files changed`;
  const comments = await octokit.paginate(issues.listComments, context.issue({ per_page: 100 }));
  const own = comments.find((it) => it.user.type === 'Bot' && it.body.startsWith(MARKER));
  if (!own) await issues.createComment(context.issue({ body }));
  else if (own.body !== body)
    await issues.updateComment(context.repo({ comment_id: own.id, body }));
}

async function hold(context) {
  const { issues, repos } = context.octokit.rest;
  const { body, user } = context.payload.comment;
  const name = /^\/(hold|unhold)\b/m.exec(body)?.[1];
  if (!name) return;
  const { data } = await repos.getCollaboratorPermissionLevel(
    context.repo({ username: user.login }),
  );
  if (!['write', 'admin'].includes(data.permission)) return;
  if (name === 'hold') await issues.addLabels(context.issue({ labels: ['hold'] }));
  else await issues.removeLabel(context.issue({ name: 'hold' }));
}

function app(bot) {
  bot.on(['pull_request.opened', 'pull_request.reopened', 'pull_request.synchronize'], label);
  bot.on('issue_comment.created', hold);
}

await serveProbot(app);
