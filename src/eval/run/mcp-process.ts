// The library's own transport ends only the process that it started. What `npx` or a shell had started in turn would
// live on, and could write into the next trial.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client';
import type { McpCommand } from '../../agents/built-in/settings.js';
import { GRACE_MILLISECONDS, signalGroup } from '../../launch/program.js';

/** Its `env` is all of it: nothing is inherited. */
interface ServerCommand extends McpCommand {
  readonly directory: string;
  /** The descriptor for its standard error. */
  readonly log: number;
}

/** An MCP server on its standard streams, in a process group of its own. */
export class McpProcess implements Transport {
  onclose?: Transport['onclose'];
  onmessage?: Transport['onmessage'];
  private readonly buffer = new ReadBuffer();
  private child: ChildProcess | undefined;
  private ended: Promise<unknown> = Promise.resolve();

  constructor(private readonly server: ServerCommand) {}

  async start(): Promise<void> {
    const { command, args, directory, env, log } = this.server;
    const script = args.length > 0 ? `${command.trimEnd()} "$@"` : command;
    const child = spawn('/bin/sh', ['-c', script, 'sh', ...args], {
      detached: true,
      cwd: directory,
      env,
      stdio: ['pipe', 'pipe', log],
    });
    this.child = child;
    // A server that has died is reported by the end of its output.
    child.stdin?.on('error', () => {});
    child.stdout?.on('data', (chunk: Buffer) => this.read(chunk));
    child.on('exit', () => signalGroup(child, 'SIGKILL'));
    this.ended = new Promise((resolve) => child.on('close', resolve)).then(() => this.onclose?.());
    await once(child, 'spawn');
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin?.write(serializeMessage(message));
  }

  /** In the protocol's order: the end of its input, then SIGTERM, then SIGKILL. */
  async close(): Promise<void> {
    const { child } = this;
    if (!child) return;
    child.stdin?.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      const isSlow = await Promise.race([
        this.ended.then(() => false),
        sleep(GRACE_MILLISECONDS, true, { ref: false }),
      ]);
      if (!isSlow) return;
      signalGroup(child, signal);
    }
    child.stdout?.destroy();
    await this.ended;
  }

  private read(chunk: Buffer): void {
    try {
      this.buffer.append(chunk);
    } catch (error) {
      writeSync(this.server.log, `The MCP server's reply cannot be read: ${(error as Error).message}\n`);
      void this.close();
    }
    for (;;) {
      try {
        const message = this.buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Some servers log to their standard output.
      }
    }
  }
}
