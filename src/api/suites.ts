import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { fileName } from '../eval/suite/file-names.js';
import { suiteSchema } from '../eval/suite/suite-schema.js';
import { parseYaml } from '../scoring/yaml.js';
import type { ApiContext } from './context.js';
import { sentFile } from './schemas.js';

export const suiteRoutes: FastifyPluginAsyncZod<ApiContext> = async (app) => {
  // Other languages' YAML parsers would read a prompt or a rule differently, and say nothing.
  app.post(
    '/v1/suites/parse',
    { schema: { summary: "Check a suite's text, and fill in its defaults. It opens no file", body: sentFile } },
    async ({ body: { name, text } }) => {
      const suite = parseYaml(
        text,
        suiteSchema,
        name,
        'Correct the file. docs/guides/evaluation.md describes each entry.',
      );
      const stems = Object.keys(suite.workflows).map((workflow) => [workflow, `truths/${fileName(workflow)}`]);
      return { suite, stems: Object.fromEntries(stems) };
    },
  );
};
