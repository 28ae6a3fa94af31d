import { relative } from 'node:path';
import type { Command } from 'commander';
import { CowproxyError } from '../../errors.js';
import type { Review, ReviewAnswer } from '../../eval/review/answers.js';
import type { Question } from '../../eval/review/questions.js';
import type { RescoreOptions } from '../../eval/run/rescore.js';
import { readText } from '../../files/text.js';
import { printable } from '../../report/printable.js';
import { counted, quoteDifference, shorten } from '../../scoring/wording.js';
import { parseYaml } from '../../scoring/yaml.js';
import type { OutputOptions } from '../output.js';
import { jsonOption, print } from '../output.js';
import { Dialogue } from './dialogue.js';

const CHOICES =
  '[m]atters, [n]ever matters, [f]ree in a workflow, must [c]ontain, [a]lso right, [s]kip, [u]ndo, [q]uit:';

interface ReviewOptions extends OutputOptions, RescoreOptions {
  readonly answers?: string;
}

export function addReviewCommand(program: Command): void {
  program
    .command('review')
    .description("ask whether a run's remaining differences matter, write the answers to its suite, and score it again")
    .argument('<run>', "the run's directory")
    .option('--suite <file>', 'the suite file, if it has moved')
    .option('--answers <file>', 'take the answers from this YAML or JSON file')
    .addOption(jsonOption())
    .action(review);
}

const loadReview = async () => ({
  ...(await import('../../eval/review/answers.js')),
  ...(await import('../../eval/review/questions.js')),
});

async function review(run: string, options: ReviewOptions): Promise<void> {
  if (!options.answers && !options.json) return converse(run, options);
  const { answersSchema, applyAnswers, questionsOf } = await loadReview();
  const remedy = 'Correct the file. docs/guides/review.md describes the answers.';
  const file = options.answers && parseYaml(await readText(options.answers), answersSchema, options.answers, remedy);
  const { changed = [], files = [] } = file ? await applyAnswers(run, file.answers, options) : {};
  const questions = await questionsOf(run, options);
  print(
    options,
    { version: 1, changed, files, questions },
    () => `${outcomeText({ changed, files })}\nLeft: ${counted(questions.length, 'question')}.`,
  );
}

async function converse(run: string, options: ReviewOptions): Promise<void> {
  const { applyAnswers, questionsOf } = await loadReview();
  const dialogue = new Dialogue();
  const skipped = new Set<string>();
  const done: Review[] = [];
  try {
    for (;;) {
      const question = (await questionsOf(run, options)).find(({ about, kind }) => !skipped.has(`${kind} ${about}`));
      if (!question) return console.log('No question is left.');
      console.log(`\n${questionText(question)}`);
      const choice = ((await dialogue.ask(CHOICES)) ?? 'q').trim()[0]?.toLowerCase() ?? 's';
      if (choice === 'q') return;
      if (choice === 's') skipped.add(`${question.kind} ${question.about}`);
      try {
        if (choice === 'u') await done.pop()?.undo();
        const answer = await answerFor(choice, question, dialogue);
        if (answer) console.log(outcomeText(done[done.push(await applyAnswers(run, [answer], options)) - 1] as Review));
      } catch (error) {
        if (!(error instanceof CowproxyError)) throw error;
        console.error(printable(`${error.message}. ${error.remedy}`));
      }
    }
  } finally {
    dialogue.close();
  }
}

async function answerFor(
  choice: string,
  { about, kind, examples }: Question,
  dialogue: Dialogue,
): Promise<ReviewAnswer | undefined> {
  if (choice === 'm' || choice === 'n') return { answer: choice === 'm' ? 'matters' : 'never', about, kind };
  if (!'fca'.includes(choice)) return undefined;
  const number = examples.length > 1 ? await dialogue.ask(`As in which example? [1-${examples.length}]`) : '1';
  const example = examples[Number(number) - 1];
  if (!example) return undefined;
  const { workflow, agent, trial } = example;
  if (choice === 'a') return { answer: 'also-right', workflow, agent, trial };
  if (choice === 'f') return { answer: 'free', about, kind, workflow };
  const text = (await dialogue.ask('The text must contain:'))?.trim();
  return text ? { answer: 'contains', about, workflow, text } : undefined;
}

function questionText({ text, examples }: Question): string {
  const lines = examples.flatMap(({ workflow, agent, trial, prompt, truthValue, agentValue }, n) => {
    const [wanted, got] = quoteDifference(truthValue, agentValue);
    return [
      `  ${n + 1}. ${workflow}, ${agent}, trial ${trial}: ${shorten(prompt.trim().replace(/\s+/g, ' '), 200)}`,
      `     truth: ${wanted}`,
      `     agent: ${got}`,
    ];
  });
  return [text, ...lines].map(printable).join('\n');
}

function outcomeText({ changed, files }: Pick<Review, 'changed' | 'files'>): string {
  const passing = changed.filter(({ to }) => to === 'passed').length;
  const written = files.map((path) => relative('.', path)).join(', ') || 'nothing';
  return printable(`Wrote ${written}. ${counted(changed.length, 'verdict')} changed, ${passing} to a pass.`);
}
