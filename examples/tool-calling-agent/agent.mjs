// A tool-calling agent for any endpoint that speaks OpenAI's chat completions.
//
//   OPENAI_BASE_URL=http://127.0.0.1:8080/v1 MODEL=NAME node agent.mjs TOOLS.mjs
//
// The prompt comes on the standard input. TOOLS.mjs exports `tools`: by name, { description, parameters, run }.
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { labelOperation } from 'cowproxy';

const MAX_TURNS = 30;
const SYSTEM_PROMPT = 'Do what the user asks with the tools. Nobody will answer questions. Change nothing else.';
const { OPENAI_BASE_URL, OPENAI_API_KEY, MODEL } = process.env;

/** Status 75 tells `cowproxy eval` that the harness broke, so the model is not blamed and --resume tries again. */
function giveUp(reason) {
  console.error(reason);
  process.exit(75);
}

if (!OPENAI_BASE_URL || !MODEL || !process.argv[2]) giveUp('Set OPENAI_BASE_URL and MODEL, and name a tools module.');
const { tools } = await import(pathToFileURL(process.argv[2])).catch((error) => giveUp(error.message));

async function complete(messages) {
  const response = await fetch(`${OPENAI_BASE_URL.replace(/\/$/, '')}/chat/completions`, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      ...(OPENAI_API_KEY && { authorization: `Bearer ${OPENAI_API_KEY}` }),
    },
    body: JSON.stringify({
      model: MODEL,
      messages,
      tools: Object.entries(tools).map(([name, { description, parameters }]) => ({
        type: 'function',
        function: { name, description, parameters },
      })),
    }),
  });
  if (!response.ok) throw new Error(`status ${response.status}: ${await response.text()}`);
  return (await response.json()).choices[0].message;
}

/** A failure goes back to the model, which may recover from it. */
async function runTool(name, json) {
  try {
    if (!Object.hasOwn(tools, name)) throw new Error(`there is no tool "${name}"`);
    return JSON.stringify((await tools[name].run(JSON.parse(json || '{}'))) ?? 'done');
  } catch (error) {
    return JSON.stringify({ error: error.message });
  }
}

const messages = [
  { role: 'system', content: SYSTEM_PROMPT },
  { role: 'user', content: await text(process.stdin) },
];
for (let turn = 0; turn < MAX_TURNS; turn++) {
  const reply = await complete(messages).catch((error) => giveUp(`The model's endpoint failed: ${error.message}`));
  messages.push(reply);
  if (reply.content) console.log(reply.content);
  if (!reply.tool_calls?.length) process.exit(0);
  for (const { id, function: call } of reply.tool_calls) {
    const label = `${call.name} ${call.arguments}`;
    const content = await labelOperation(label, () => runTool(call.name, call.arguments));
    console.log(`${label} -> ${content}`);
    messages.push({ role: 'tool', tool_call_id: id, content });
  }
}
console.error(`The model did not finish in ${MAX_TURNS} turns.`);
process.exit(1);
