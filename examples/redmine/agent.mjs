// node agent.mjs NAME: runs one of the scripted agents on the workflow that cowproxy names.
import { labelOperation } from 'cowproxy';
import { agents } from './agents.mjs';
import { connect, toolsFor } from './tools.mjs';
import { workflows } from './workflows.mjs';

const { COW_WORKFLOW, APP_URL, TOOL_SURFACE } = process.env;
const tools = toolsFor(connect(APP_URL), TOOL_SURFACE);

const reply = await agents[process.argv[2]](workflows[COW_WORKFLOW], (tool, args) =>
  labelOperation(`${tool} ${JSON.stringify(args)}`, () => tools[tool](args)),
);
if (reply) console.log(reply);
