// Ten Gitea workflows must get the same replies in a session as on a plain clone.
import { setTimeout as sleep } from 'node:timers/promises';
import { checkParity } from '../support/parity.mjs';
import { connect } from './api.mjs';

const REPO = '/repos/shop/storefront';

const workflows = {
  async 'file-issues'(gitea) {
    for (const title of ['Sitemap lists hidden products', 'Typo in the footer']) {
      await gitea('POST', `${REPO}/issues`, { title, body: 'As in #1. @ada?', labels: [1], assignees: ['ben'] });
    }
  },
  async 'close-bugs'(gitea) {
    for (const { number } of await gitea('GET', `${REPO}/issues?labels=bug`)) {
      await gitea('PATCH', `${REPO}/issues/${number}`, { state: 'closed' });
    }
  },
  async 'hand-over'(gitea) {
    for (const { number } of await gitea('GET', `${REPO}/issues?assigned_by=ben`)) {
      await gitea('PATCH', `${REPO}/issues/${number}`, { assignees: ['ada'] });
    }
  },
  async relabel(gitea) {
    const { id } = await gitea('POST', `${REPO}/labels`, { name: 'payments', color: '#aa3300' });
    await gitea('POST', `${REPO}/issues/1/labels`, { labels: [id] });
    await gitea('PUT', `${REPO}/issues/3/labels`, { labels: [id] });
    await gitea('DELETE', `${REPO}/labels/2`);
  },
  async 'roll-over'(gitea) {
    const { id } = await gitea('POST', `${REPO}/milestones`, { title: 'Sprint 12', due_on: '2035-04-05T00:00:00Z' });
    for (const { number } of await gitea('GET', `${REPO}/issues?milestones=1`)) {
      await gitea('PATCH', `${REPO}/issues/${number}`, { milestone: id });
    }
    await gitea('PATCH', `${REPO}/milestones/1`, { state: 'closed' });
  },
  async discuss(gitea) {
    const { id } = await gitea('POST', `${REPO}/issues/2/comments`, { body: 'Which browser?' });
    await gitea('PATCH', `${REPO}/issues/comments/${id}`, { body: 'Which browser, @ben?' });
    await gitea('POST', `${REPO}/issues/comments/${id}/reactions`, { content: 'eyes' });
  },
  async block(gitea) {
    await gitea('POST', `${REPO}/issues/3/dependencies`, { owner: 'shop', repo: 'storefront', index: 1 });
    await gitea('GET', `${REPO}/issues/1/blocks`);
    await gitea('POST', `${REPO}/issues/1/pin`);
  },
  async 'log-time'(gitea) {
    const { id } = await gitea('POST', `${REPO}/issues/1/times`, { time: 54000 });
    await gitea('DELETE', `${REPO}/issues/1/times/${id}`);
    await gitea('POST', `${REPO}/issues/1/times`, { time: 5400 });
    await gitea('GET', `${REPO}/times`);
  },
  async 'change-members'(gitea) {
    const { id } = await gitea('POST', '/orgs/shop/teams', { name: 'qa', permission: 'read', units: ['repo.issues'] });
    await gitea('PUT', `/teams/${id}/members/chloe`);
    await gitea('PUT', `/teams/${id}/repos/shop/storefront`);
    await gitea('DELETE', `${REPO}/collaborators/ben`);
    await gitea('GET', `/teams/${id}/members`);
  },
  async 'delete-issues'(gitea) {
    for (const { number } of await gitea('GET', `${REPO}/issues?labels=feature`)) {
      await gitea('DELETE', `${REPO}/issues/${number}`);
    }
  },
};

async function readBack(gitea) {
  // Gitea writes notifications from a queue, up to two seconds after it has answered.
  await sleep(3000);
  for (const { number } of await gitea('GET', `${REPO}/issues?state=all`)) {
    await gitea('GET', `${REPO}/issues/${number}/timeline`);
  }
  for (const path of ['', '/labels', '/milestones?state=all', '/collaborators']) await gitea('GET', REPO + path);
  await gitea('GET', '/notifications/new?sudo=ada');
}

await checkParity({ suite: new URL('suite.yaml', import.meta.url), connect, workflows, readBack });
