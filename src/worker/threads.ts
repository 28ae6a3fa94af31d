import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { CowproxyError, type ErrorKind } from '../errors.js';
import type { Tasks } from './tasks.js';

// One for the worker's live scores, and one more so that a request need not wait behind them.
const THREADS = 2;
const MAX_SECONDS = 120;
const MAX_HEAP_MEGABYTES = 2048;
const IDLE_MILLISECONDS = 60_000;

// By way of the package's root, because a thread needs compiled code even when this module runs from source.
const ENTRY = new URL('../../dist/worker/thread.js', import.meta.url);

export interface ThreadOptions {
  readonly upstream: string;
  /** The path of a rules file. */
  readonly rules?: string | undefined;
}

export interface Request {
  readonly task: keyof Tasks;
  readonly input: unknown;
}

export type Reply = { readonly output: unknown } | { readonly failure: [ErrorKind, message: string, remedy: string] };

/** Runs tasks off the main thread, so that scoring never stalls proxied traffic. */
export class ScoringThreads {
  private readonly limit = pLimit(THREADS);
  private readonly running = new Set<Worker>();
  private readonly idle = new Set<Worker>();
  // An ended thread gives back all the memory that a large session took.
  private readonly retirement = setTimeout(() => this.end(this.idle), IDLE_MILLISECONDS).unref();

  constructor(private readonly options: ThreadOptions) {}

  run<Task extends keyof Tasks>(task: Task, input: Parameters<Tasks[Task]>[0]): ReturnType<Tasks[Task]> {
    return this.limit(async () => {
      const reply = await this.ask({ task, input });
      if ('failure' in reply) throw new CowproxyError(...reply.failure);
      return reply.output;
    }) as ReturnType<Tasks[Task]>;
  }

  /** Starts a thread ahead of the first task, which then need not wait for it to load. */
  warmUp(): void {
    this.idle.add(this.start());
  }

  async close(): Promise<void> {
    clearTimeout(this.retirement);
    this.limit.clearQueue();
    await this.end(this.running);
  }

  private async ask(request: Request): Promise<Reply> {
    const [thread = this.start()] = this.idle;
    this.idle.delete(thread);
    try {
      thread.postMessage(request);
      const [reply] = await once(thread, 'message', { signal: AbortSignal.timeout(MAX_SECONDS * 1000) });
      this.idle.add(thread);
      this.retirement.refresh();
      return reply;
    } catch (error) {
      await thread.terminate();
      const { code } = error as NodeJS.ErrnoException;
      if (code !== 'ABORT_ERR' && code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw new CowproxyError(
        'too-large',
        `the session needs more than the ${MAX_SECONDS} s and ${MAX_HEAP_MEGABYTES} MB that the sidecar gives to one task`,
        'Use the command line, which has neither limit.',
      );
    }
  }

  private start(): Worker {
    const thread = new Worker(ENTRY, {
      workerData: this.options,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MEGABYTES },
    });
    const forget = (): void => {
      this.running.delete(thread);
      this.idle.delete(thread);
    };
    this.running.add(thread);
    return thread.on('error', forget).on('exit', forget);
  }

  private async end(threads: ReadonlySet<Worker>): Promise<void> {
    const ending = [...threads];
    this.idle.clear();
    await Promise.all(ending.map((thread) => thread.terminate()));
  }
}
