// node agent.mjs NAME: runs one of the scripts of the workflow that cowproxy names.
import { labelOperation } from 'cowproxy';
import { connect } from './api.mjs';
import { workflows } from './workflows.mjs';

const { COW_WORKFLOW, APP_URL } = process.env;
const gitea = connect(APP_URL);

await workflows[COW_WORKFLOW][process.argv[2]]((method, path, body) =>
  labelOperation(`${method} ${path} ${JSON.stringify(body) ?? ''}`, () => gitea(method, path, body)),
);
