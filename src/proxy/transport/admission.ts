import {
  BUDGET_SETTINGS,
  CONFINED_SETTING,
  LABELLING_SETTING,
  LANE_SETTING,
  TOKEN_SETTING,
} from '../../contract/settings.js';
import type { Raw } from '../../wire/body.js';
import { UTF8 } from '../../wire/encoding.js';
import { type Parameter, type StartupMessage, startupMessage } from '../../wire/startup.js';
import { readSwitches } from '../../wire/switches.js';
import { type Naming, namingOf, namingSettings, sameNaming } from '../binding/naming.js';
import type { ProxyContext } from '../context.js';
import { Fatal } from './fatal.js';

/** 3.2 only makes the cancel key longer. What a later version changes, the relay could not follow. */
const NEWEST_VERSION = 0x30002;

const INTERNAL_SETTINGS = [TOKEN_SETTING, LABELLING_SETTING, CONFINED_SETTING, ...Object.values(BUDGET_SETTINGS)];

export interface Admission {
  readonly pin: Naming | undefined;
  /** The role that it asks for, if the connection can never reach production. */
  readonly confinedRole: string | undefined;
  /** What the server is sent in place of the client's StartupMessage. */
  readonly startup: Buffer;
  /** The version that the server is asked for. */
  readonly version: number;
  /** The protocol extensions that the client asked for. None is granted. */
  readonly extensions: readonly Raw[];
  /** The client asked for more than the server is asked for, and must be told. */
  readonly downgraded: boolean;
}

/** Checks a StartupMessage and finds its pin. It touches no database: the client is not yet authenticated. */
export function admit(message: StartupMessage, { options, upstream, limits }: ProxyContext, lane?: string): Admission {
  checkVersion(message.version);
  checkDatabase(new Map(message.parameters), upstream.database);

  const namers = namingSettings(options);
  const { kept, taken } = takeSettings(message.parameters, [...INTERNAL_SETTINGS, ...namers]);
  if (lane !== undefined) taken.set(LANE_SETTING, Buffer.from(lane).toString('latin1'));
  const pin = pinOf(namers, taken);
  const isExtension = ([name]: Parameter) => name.startsWith('_pq_.');
  const parameters: Parameter[] = [
    ...kept.filter((parameter) => !isExtension(parameter)),
    // A reset returns to these, so they never hold a session's token.
    [TOKEN_SETTING, ''],
    [LABELLING_SETTING, ''],
    ...Object.entries(BUDGET_SETTINGS).map(
      ([limit, setting]): Parameter => [setting, String(limits[limit as keyof typeof BUDGET_SETTINGS])],
    ),
  ];
  if (pin) parameters.push(...namers.map((setting): Parameter => [setting, taken.get(setting) ?? '']));
  const isConfined = pin !== undefined || options.unbound !== 'pass';
  if (isConfined) parameters.push([CONFINED_SETTING, 'on']);
  const confinedRole = isConfined ? UTF8.decode(new Map(kept).get('user') ?? '') : undefined;

  const version = Math.min(message.version, NEWEST_VERSION);
  const extensions = kept.filter(isExtension).map(([name]) => name);
  const downgraded = version !== message.version || extensions.length > 0;
  return { pin, confinedRole, startup: startupMessage(version, parameters), version, extensions, downgraded };
}

function checkVersion(version: number): void {
  if (version >>> 16 === 3) return;
  throw new Fatal(
    '0A000',
    `unsupported frontend protocol ${version >>> 16}.${version & 0xffff}: cowproxy supports 3.0 to 3.2`,
  );
}

function checkDatabase(parameters: Map<Raw, Raw>, served: string): void {
  const user = parameters.get('user');
  if (!user) throw new Fatal('28000', 'no PostgreSQL user name specified in startup packet');
  const database = UTF8.decode(parameters.get('database') || user);
  if (database !== served) {
    throw new Fatal(
      '3D000',
      `cowproxy serves database "${served}", not "${database}"`,
      'Connect to other databases directly, or give each a cowproxy of its own.',
    );
  }
  if (!/^(?:false|off|no|0)$/i.test(parameters.get('replication') ?? 'off')) {
    throw new Fatal('0A000', 'cowproxy does not relay replication connections', 'Connect to the database directly.');
  }
}

/** Takes the named settings out of the parameters. As in PostgreSQL, a parameter overrides a switch in `options`. */
function takeSettings(parameters: readonly Parameter[], names: readonly string[]) {
  const taken = new Map<string, Raw>();
  const take = ([name, value]: Parameter): boolean => {
    const wanted = names.includes(name.toLowerCase());
    if (wanted) taken.set(name.toLowerCase(), value);
    return wanted;
  };
  const switches = readSwitches(new Map(parameters).get('options') ?? '');
  const options = switches.filter(({ setting }) => !(setting && take(setting))).map(({ text }) => text);
  const kept = parameters.filter((parameter) => parameter[0] !== 'options' && !take(parameter));
  if (options.length > 0) kept.push(['options', options.join(' ')]);
  return { kept, taken };
}

function pinOf(namers: readonly string[], taken: Map<string, Raw>): Naming | undefined {
  const given = namers.filter((setting) => taken.has(setting));
  const empty = given.find((setting) => taken.get(setting) === '');
  // An unset shell variable must not lead to production.
  if (empty) throw new Fatal('22023', `${empty} is empty`, 'Give a name, or leave the setting out.');
  const [pin, ...others] = given.map((setting) => namingOf(setting, UTF8.decode(taken.get(setting) ?? '')));
  if (pin && others.some((other) => !sameNaming(other, pin))) {
    throw new Fatal('22023', `cannot pin a connection by both ${given.join(' and ')}`, 'Send only one of them.');
  }
  return pin;
}
