import type { Inquiry } from '../../core/feature.js';
import { findWatched } from '../../core/state/tables/watched-repositories.js';
import type { Reference } from '../../core/why/reference.js';
import { explainIssue } from './rules/why.js';
import { findIssue, listIssues } from './store/list.js';

export async function whyIssue({ db, config, context }: Inquiry, reference: Reference) {
  if (reference.kind !== 'numbered') return undefined;
  const filter = { repository: reference.repository, number: reference.number, limit: 1 };
  const first = async (removed: boolean) => (await listIssues(db, { ...filter, removed })).items[0];
  const listed = (await first(false)) ?? (await first(true));
  const item = listed && (await findIssue(db, listed.id));
  if (!item) return undefined;
  const watched = await findWatched(db, config.settings.repositories);
  const polledAs = watched.find(({ id }) => id === item.repositoryId)?.name ?? null;
  return explainIssue(item, polledAs, context);
}
