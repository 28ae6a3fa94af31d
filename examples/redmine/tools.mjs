// The tools that agents get. The two surfaces differ only in `search`.
import { restClient } from '../support/rest.mjs';

/** The key that seed.rb gives the administrator. */
const API_KEY = 'onlyforthisexample';

export const connect = (url, onReply) => restClient(url, { 'x-redmine-api-key': API_KEY }, onReply);

/** Where Redmine keeps the names that people use for groups of issues, and the filter for each. */
const VOCABULARY = [
  ['/issue_statuses.json', 'issue_statuses', 'status_id'],
  ['/trackers.json', 'trackers', 'tracker_id'],
  ['/projects/storefront/issue_categories.json', 'issue_categories', 'category_id'],
  ['/projects/storefront/versions.json', 'versions', 'fixed_version_id'],
  ['/users.json', 'users', 'assigned_to_id'],
];

export function toolsFor(redmine, surface = 'before') {
  async function list({ kind, filter }) {
    const query = new URLSearchParams({ ...filter, include: 'relations', sort: 'id', limit: 100 });
    if (kind !== 'users') return (await redmine('GET', `/projects/storefront/${kind}.json?${query}`))[kind];
    const users = [];
    for (const { id } of (await redmine('GET', `/users.json?${query}`)).users) {
      users.push((await redmine('GET', `/users/${id}.json?include=memberships`)).user);
    }
    return users;
  }

  /** "Before" looks only at subjects. "After" also knows statuses, trackers, categories, versions and people. */
  async function issueFilter(words) {
    for (const [path, key, filter] of surface === 'after' ? VOCABULARY : []) {
      const nameOf = (entry) => entry.name ?? `${entry.firstname} ${entry.lastname}`;
      const named = (await redmine('GET', path))[key].find((e) => nameOf(e).toLowerCase() === words.toLowerCase());
      if (named) return { [filter]: named.id };
    }
    return { subject: `~${words}` };
  }

  async function search({ kind, words }) {
    if (kind === 'users') return list({ kind, filter: { name: words } });
    if (kind === 'time_entries') return list({ kind, filter: { comments: `~${words}` } });
    return list({ kind, filter: await issueFilter(words) });
  }

  return {
    list,
    search,
    create_issue: (issue) => redmine('POST', '/issues.json', { issue }),
    update_issue: ({ id, ...issue }) => redmine('PUT', `/issues/${id}.json`, { issue }),
    delete_issue: ({ id }) => redmine('DELETE', `/issues/${id}.json`),
    relate_issues: ({ id, ...relation }) => redmine('POST', `/issues/${id}/relations.json`, { relation }),
    delete_relation: ({ id }) => redmine('DELETE', `/relations/${id}.json`),
    log_time: (time_entry) => redmine('POST', '/time_entries.json', { time_entry }),
    update_time_entry: ({ id, ...time_entry }) => redmine('PUT', `/time_entries/${id}.json`, { time_entry }),
    add_member: ({ project, ...membership }) =>
      redmine('POST', `/projects/${project}/memberships.json`, { membership }),
    remove_member: ({ id }) => redmine('DELETE', `/memberships/${id}.json`),
  };
}
