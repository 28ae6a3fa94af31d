// The built-in agent as a suite describes it.

import type { ModelSettings } from '../model.js';

export interface McpCommand {
  /** For a shell. */
  readonly command: string;
  /** Follow the command, each as one word. */
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

export type McpServerSettings = { readonly name: string } & (
  | McpCommand
  | { readonly url: string; readonly headers: Readonly<Record<string, string>> }
);

export interface ToolChange {
  readonly hidden?: boolean | undefined;
  readonly description?: string | undefined;
}

export interface BuiltInAgent {
  readonly model: ModelSettings;
  readonly system: string;
  readonly mcp: readonly McpServerSettings[];
  readonly tools: Readonly<Record<string, ToolChange>>;
  readonly maxSteps: number;
  readonly retries: number;
  readonly temperature: number | undefined;
  readonly maxOutputTokens: number | undefined;
}

export const DEFAULT_SYSTEM =
  'Do what the user asks with the tools. Nobody will answer questions. Change nothing else.';
export const DEFAULT_MAX_STEPS = 30;
export const DEFAULT_RETRIES = 5;
