// node agent.mjs NAME: runs one of the scripts of the workflow that cowproxy names.
import { labelOperation } from 'cowproxy';
import { connect } from './app.mjs';
import { workflows } from './workflows.mjs';

const { COW_WORKFLOW, APP_URL, GITEA_KEY } = process.env;
const gitea = connect(APP_URL, GITEA_KEY);

await workflows[COW_WORKFLOW][process.argv[2]]((method, path, body) =>
  labelOperation(`${method} ${path} ${JSON.stringify(body) ?? ''}`, () => gitea(method, path, body)),
);
