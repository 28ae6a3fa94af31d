// What is wrong with one tool call, going by the tools on offer and by its result.

import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import { listSome } from '../scoring/wording.js';
import { isObject, type Json, objectOf, parseJson, stringOf } from './json.js';
import type { Call, OfferedTool } from './transcript.js';

const OPTIONS = {
  strict: false,
  allErrors: true,
  validateFormats: false,
  validateSchema: false,
  logger: false,
} as const;
/** With one of these, `properties` need not list every parameter. */
const OPENS_SCHEMA = /^(additionalProperties|patternProperties|unevaluatedProperties|allOf|anyOf|oneOf|if|\$ref)$/;

const validators = new LRUCache<string, { validate?: ValidateFunction }>({
  max: 500,
  memoMethod(text) {
    const { $schema, $async, ...schema } = JSON.parse(text) as Json;
    try {
      return { validate: new (/draft-0/.test(stringOf($schema)) ? Ajv : Ajv2020)(OPTIONS).compile(schema) };
    } catch {
      // A schema that cannot be compiled is no mistake of the model's.
      return {};
    }
  },
});

export function faultOf(
  call: Pick<Call, 'name' | 'arguments'>,
  { tools, hasOtherTools }: { readonly tools: readonly OfferedTool[]; readonly hasOtherTools: boolean },
): Call['fault'] {
  const named = tools.filter(({ name }) => name === call.name);
  if (named.length === 0) {
    if (hasOtherTools || tools.length === 0) return null;
    const names = tools.map(({ name }) => name);
    return { kind: 'unknown-tool', reason: `the tools are ${listSome(names, 12)}` };
  }
  // Tools in different namespaces may share a name.
  const problems = named.map(({ parameters }) =>
    isObject(parameters) ? problemsWith(call.arguments, parameters) : [],
  );
  if (problems.some(({ length }) => length === 0)) return null;
  return { kind: 'bad-arguments', reason: listSome(problems[0] ?? [], 4, '; ') };
}

function problemsWith(written: string, schema: Json): string[] {
  const given = parseJson(written.trim() || '{}');
  if (given === undefined) return ['they are not JSON'];
  // Most servers drop an invented parameter in silence, though the model counts on it.
  const isClosed = isObject(schema.properties) && !Object.keys(schema).some((keyword) => OPENS_SCHEMA.test(keyword));
  const { validate } = validators.memo(JSON.stringify(isClosed ? { ...schema, additionalProperties: false } : schema));
  if (!validate || validate(given)) return [];
  return [...new Set(validate.errors?.map(describe))];
}

function describe({ keyword, instancePath, params, message }: ErrorObject): string {
  const path = (...more: string[]): string => [...instancePath.split('/').slice(1), ...more].join('.');
  if (keyword === 'additionalProperties') return `there is no parameter "${path(params.additionalProperty)}"`;
  if (keyword === 'required') return `"${path(params.missingProperty)}" is missing`;
  const allowed = keyword === 'enum' ? ` (${listSome(params.allowedValues.map(String), 8)})` : '';
  return `${path() ? `"${path()}"` : 'they'} ${message}${allowed}`;
}

/** How agent frameworks begin the result of a tool that threw. */
const ERROR_TEXT =
  /^\W{0,3}(error(?:$|]| -| \d| (?:while|occurred|executing|calling|running|invoking))|[\w.]*(?:error|exception):|an error occurred|traceback \(|(?:mcp|(?:input )?validation) error|tool (?:call |execution )?(?:error|failed)|failed to )/i;

/** OpenAI's APIs have no flag for a result that is an error. */
export function readsAsError(result: string): boolean {
  const parsed = parseJson(result);
  if (Array.isArray(parsed)) return false;
  if (!isObject(parsed)) return ERROR_TEXT.test(typeof parsed === 'string' ? parsed : result);
  const { error, errors, isError, is_error, success, ok, status } = parsed;
  const isFilled = (value: unknown): boolean =>
    Array.isArray(value) ? value.length > 0 : Object.keys(objectOf(value)).length > 0 || stringOf(value) !== '';
  return (
    [error, isError, is_error].includes(true) ||
    [success, ok].includes(false) ||
    status === 'error' ||
    [error, errors].some(isFilled)
  );
}
