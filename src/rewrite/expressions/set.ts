import type { ConstraintsSetStmt } from 'libpg-query';
import { OVERLAY_SCHEMA } from '../../contract/names.js';
import { unsupported } from '../../contract/refusal.js';
import { LANE_SETTING, OPERATION_SETTING, SESSION_SETTING } from '../../contract/settings.js';
import { qualified } from '../../quote.js';
import type { Context } from '../scope/context.js';
import { each } from '../syntax/nodes.js';

const CLIENT_SETTINGS = [SESSION_SETTING, LANE_SETTING, OPERATION_SETTING];

export function checkSetting(name: string, value: string | undefined): void {
  const setting = name.toLowerCase();
  if (setting === 'session_replication_role' && value?.toLowerCase() !== 'origin') {
    unsupported(`set ${setting}`, 'It would switch off the triggers that keep writes inside the session.');
  }
  if (setting.startsWith('cow.') && !CLIENT_SETTINGS.includes(setting)) {
    unsupported(`set ${setting}`, `Clients can set ${CLIENT_SETTINGS.join(', ')}.`);
  }
}

/** In the overlay, constraint triggers stand for the app's deferrable constraints. */
export function rewriteSetConstraints(context: Context, { constraints }: ConstraintsSetStmt): void {
  for (const { schemaname, relname = '', location } of each(constraints, 'RangeVar')) {
    const schemas = context.resolver.schemas(schemaname);
    const triggers = schemas.map(({ deferrableConstraints }) => deferrableConstraints.get(relname)).find(Boolean);
    if (!triggers) continue;
    const from = context.tokens.at(location);
    // They come with what writes to their tables.
    for (const { relation } of triggers) context.resolver.writes.push({ kind: 'INSERT', relation });
    const standIns = triggers.map(({ name }) => qualified({ schema: OVERLAY_SCHEMA, name }));
    context.source.replace({ from, to: context.tokens.afterName(from) }, standIns.join(', '));
  }
}
