import type { z } from 'zod';
import { CowproxyError } from '../../errors.js';
import type { Gateway } from '../../launch/gateway.js';
import type { App } from '../../launch/instance.js';
import type { appSettings } from './app-settings.js';
import type { Variables } from './fields.js';

type AppFile = z.output<z.ZodObject<typeof appSettings>>;

export interface SuiteLane {
  readonly name: string;
  readonly env: Variables;
  readonly probe: string | undefined;
  /** The suite has other lanes, with which this one could be mixed up. */
  readonly isOneOfSeveral: boolean;
}

export interface Stage {
  readonly gateway: Gateway;
  readonly onStep: ((step: string) => void) | undefined;
}

export interface SuiteApp extends App {
  readonly restart: NonNullable<AppFile['app']>['restart'];
}

export interface AppSetup extends Pick<AppFile, 'settle' | 'hooks' | 'database'> {
  /** Its directory is relative to the suite's. */
  readonly app?: SuiteApp | undefined;
  /** What `withStage` has started for the suite, if it has an `app` or a `database`. */
  readonly stage?: Stage;
  /** With an `app`, one for each instance that serves at a time. */
  readonly lanes: readonly SuiteLane[];
}

export function appSetupOf({ app, database, lanes, probe, settle, hooks }: AppFile): AppSetup {
  if (app && lanes) {
    const remedy = 'Delete "lanes", and say how many you want in app.instances.';
    throw new CowproxyError(
      'invalid',
      'the suite has both "app" and "lanes", but each instance gets its own lane',
      remedy,
    );
  }
  const instances = app && Array.from({ length: app.instances }, (_, index) => [`app-${index + 1}`, null] as const);
  return {
    app: app && { ...app, commands: [app.command].flat() as [string] },
    database,
    settle,
    hooks,
    lanes: (instances ?? Object.entries(lanes ?? { default: null })).map(([name, lane], _, all) => ({
      name,
      env: lane?.env ?? {},
      probe: lane?.probe ?? probe,
      isOneOfSeveral: all.length > 1,
    })),
  };
}
