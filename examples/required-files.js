// Keeps an issue open in each repository that lacks a licence or a CODEOWNERS file. It looks nightly.
//
//   hookwarden bots add required-files --permission contents:read --permission issues:write
import { connect, isMain } from 'hookwarden';

export default async function requiredFiles({ repository: { owner, repo }, octokit }) {
  const orNone = (error) => (error.status === 404 ? { data: [] } : Promise.reject(error));
  const list = (path) => octokit.rest.repos.getContent({ owner, repo, path }).catch(orNone);
  const folders = await Promise.all(['', '.github', 'docs'].map(list));
  const paths = folders.flatMap(({ data }) => data).map(({ path }) => path);
  if (paths.length === 0) return { note: 'empty' };
  const missing = [];
  if (!paths.some((path) => /^(licen[cs]e|copying)\b/i.test(path))) missing.push('a licence');
  if (!paths.some((path) => /(^|\/)CODEOWNERS$/.test(path))) missing.push('a CODEOWNERS file');
  const issue = { title: 'Required files are missing', body: `Add ${missing.join(' and ')}.` };
  return { want: { issues: { files: missing.length > 0 ? issue : null } } };
}

const options = { on: 'repository', cron: '0 3 * * *' };
if (isMain(import.meta)) await (await connect()).bots.run('required-files', options, requiredFiles);
