/**
 * Splits a shell command into everything that it would run, read, write or set, without running it. The walk follows
 * every path through the command, so each part comes with the folders that it may run in and the values that its words
 * may have.
 */

import path from 'node:path';
import {
  type AndOr,
  type Assignment,
  type Command,
  type For,
  forEachChild,
  type If,
  type Pipeline,
  parse,
  type Redirection,
  type SyntaxNode,
  type TestExpression,
} from 'unbash';
import type { Words } from './match.ts';
import { outputOf } from './outputs.ts';
import { expandHome, isFolder, type Scope } from './paths.ts';
import {
  hasGrown,
  join,
  PLAIN_WORD,
  type ShellState,
  union,
  type Values,
  widen,
  withVariable,
} from './shell-state.ts';
import { type Arg, expandWord, literal, oneOf, splitFields, startingState } from './shell-words.ts';
import { programOf, SHELLS, unwrap } from './wrappers.ts';

export type Run = {
  type: 'run';
  words: Words;
  /** The command's words, without those of any command that it runs in turn, which is a part of its own. */
  args: Arg[];
  /** The lines that the command may be given on standard input. */
  input: Values;
  folders: Values;
  /** Whether variables are set for the command, which may change what it does. */
  altered: boolean;
  /** Whether a runner such as `npx` starts this command, so that a rule that allows the runner allows it too. */
  isImplied: boolean;
  /** Whether the command selects a Python environment itself. That environment's path is judged like any other. */
  hasVirtualEnv: boolean;
};

export type Setting = { type: 'set'; name: string; value: Arg; folders: Values; isExported: boolean };

export type ShellPart =
  | Run
  | Setting
  | { type: 'read' | 'write'; file: Arg; folders: Values }
  | { type: 'unreadable'; why: string };

type Walk = {
  scope: Scope | undefined;
  parts: ShellPart[];
  depth: number;
  isImplied: boolean;
  /** The states in which `break`, `continue` or `return` was met. */
  jumps: ShellState[];
  budget: { steps: number };
};

/** The shell's state if a command succeeded and if it failed, and the lines that it may have printed. */
type Effect = { ok: ShellState; failed: ShellState; output: Values };

const MAX_COMMAND_LENGTH = 100_000;
const MAX_DEPTH = 8;
const MAX_STEPS = 10_000;
const VALUES_PER_STEP = 5;
const NO_INPUT: Values = [];

/** These kinds of node set variables or define names, which changes what later commands do. */
const REBINDING = new Set(['For', 'Select', 'Function', 'ArithmeticFor', 'ArithmeticCommand', 'Coproc']);

/** Programs run the values of these variables as commands. */
const HOLDS_COMMAND = /(^|_)(EDITOR|VISUAL|PAGER)$/;

const CHOOSES_PYTHON = /^(?!\/(usr|opt|bin)\/).*\/(python|pip)[\d.]*$|^(uv|poetry|pipenv)$/;

const FILE_TEST = /^-[a-hkprsuwxGLNOS]$/;

const always = (state: ShellState, output?: Values): Effect => ({ ok: state, failed: state, output });
const either = ({ ok, failed }: Effect) => join(ok, failed);
const deeper = (walk: Walk): Walk => ({ ...walk, depth: walk.depth + 1 });

const withVirtualEnv = (state: ShellState) => withVariable(state, 'VIRTUAL_ENV', [PLAIN_WORD]);

function giveUp(walk: Walk, state: ShellState, why: string): Effect {
  walk.parts.push({ type: 'unreadable', why });
  return always(state);
}

function noteRebinding({ parts, isImplied }: Walk, { folders }: ShellState): void {
  parts.push({
    type: 'run',
    words: [],
    args: [],
    input: NO_INPUT,
    folders,
    altered: true,
    isImplied,
    hasVirtualEnv: false,
  });
}

/** Walks the commands that are substituted anywhere in a node, and gives what each may print. */
function walkSubstitutions(walk: Walk, root: SyntaxNode, state: ShellState) {
  const outputs = new Map<SyntaxNode, Values>();
  function visit(node: SyntaxNode): void {
    if (!('script' in node)) forEachChild(node, visit);
    else if (!node.script) giveUp(walk, state, 'it is nested too deeply');
    else outputs.set(node, walkNode(walk, node.script, state, undefined).output);
  }
  visit(root);
  return { scope: walk.scope, state, outputs };
}

function assign(walk: Walk, state: ShellState, name: string, value: Arg, isExported: boolean): ShellState {
  if (HOLDS_COMMAND.test(name)) walkScripts({ ...walk, isImplied: true }, [value], state.folders);
  else walk.parts.push({ type: 'set', name, value, folders: state.folders, isExported });
  // A variable that is set to '' is treated as unknown, because `${NAME:=text}` could fill it unnoticed.
  return withVariable(
    state,
    name,
    value.values?.includes('') && value.text === '' ? undefined : value.values,
  );
}

function walkAssignment(walk: Walk, node: Assignment, state: ShellState, isExported: boolean): ShellState {
  const at = walkSubstitutions(walk, node, state);
  const value =
    node.value.type === 'Word'
      ? expandWord(node.value, at, false)
      : oneOf(union(node.value.elements.map((element) => expandWord(element, at).values)));
  const next = assign(walk, state, node.name, value, isExported);
  return node.append || node.index ? withVariable(next, node.name, undefined) : next;
}

/** Records a command's redirections, and returns the lines that the command may then get on standard input. */
function walkRedirects(
  walk: Walk,
  redirects: readonly Redirection[],
  state: ShellState,
  piped: Values,
): Values {
  let input = piped;
  for (const node of redirects) {
    const at = walkSubstitutions(walk, node, state);
    if (node.type === 'HereDoc') {
      input = expandWord({ value: node.body.text, parts: node.body.parts }, at, false).values;
      continue;
    }
    const file = node.target ? expandWord(node.target, at, node.type === 'Redirect') : oneOf(undefined);
    if (node.type === 'HereString') input = file.values;
    else if (!(node.operator.endsWith('&') && /^(\d+-?|-)$/.test(file.text ?? ''))) {
      walk.parts.push({ type: node.operator.includes('>') ? 'write' : 'read', file, folders: state.folders });
      const [substituted] = at.outputs.values();
      const isProcess = node.target?.parts?.[0]?.type === 'ProcessSubstitution';
      if (node.operator.startsWith('<'))
        input = isProcess ? substituted : file.text === '/dev/null' ? NO_INPUT : undefined;
    }
  }
  return input;
}

function walkText(walk: Walk, command: string, state: ShellState, input: Values): Effect {
  if (command.length > MAX_COMMAND_LENGTH)
    return giveUp(walk, state, `it is over ${MAX_COMMAND_LENGTH} characters long`);
  return walkNode(walk, parse(command), state, input);
}

/** Walks scripts that each run in a new shell, which has none of the current shell's own variables. */
function walkScripts(walk: Walk, scripts: Arg[], folders: Values, input?: Values): void {
  const state = startingState(walk.scope, folders);
  for (const { text, values } of scripts) {
    if (text === undefined || !values) giveUp(walk, state, "a shell's script can't be told");
    else for (const script of values) walkText(deeper(walk), script, state, input);
  }
}

function changeFolder({ scope }: Walk, [, ...args]: Arg[], state: ShellState): Effect {
  const target = args.find(({ lead }) => !/^-./.test(lead)) ?? literal('~');
  const isKnown = !/^([-+]\d*|~[^/].*)$/.test(target.text ?? '') && !args.some(({ text }) => text === '-P');
  const reached = state.folders?.map((folder) =>
    scope && isKnown
      ? target.values?.map((value) => path.resolve(folder, expandHome(scope, value)))
      : undefined,
  );
  const folders = reached && union(reached);
  const previous = state.variables.get('OLDPWD');
  const ok = {
    ...withVariable(state, 'OLDPWD', state.folders),
    folders: target.text === '-' ? previous : folders,
  };
  // A `cd` to a folder that exists is assumed to succeed, so that `cd src; make; cd ..` ends where it began.
  return { ok, failed: ok.folders?.every(isFolder) ? ok : state, output: [] };
}

/** The state after a builtin that sets the variables that it names. */
function rebind(state: ShellState, args: Arg[], values: Values): ShellState {
  if (args.some(({ text }) => text === undefined)) return { ...state, variables: new Map() };
  return args.reduce((next, { lead }) => withVariable(next, lead.replace(/=.*/s, ''), values), state);
}

/** What a command does to the shell that runs it. */
function effectOf(walk: Walk, args: Arg[], state: ShellState, input: Values): Effect {
  const name = args[0]?.text ?? '';
  const operands = args.slice(1);
  const body = state.functions.get(name);
  if (body) {
    const inner: Walk = { ...deeper(walk), jumps: [] };
    const end = either(walkNode(inner, body, state, input));
    return always(inner.jumps.reduce(join, end));
  }
  if (name === 'cd' || name === 'pushd') return changeFolder(walk, args, state);
  if (name === 'popd') return always({ ...state, folders: undefined });
  if (/^(break|continue|return)$/.test(name)) walk.jumps.push(state);
  if (name === 'read')
    return always(rebind(state, operands, input?.length ? union([input, splitFields(input)]) : undefined));
  const setsNamed =
    /^(unset|mapfile|readarray|getopts)$/.test(name) || (name === 'printf' && operands[0]?.text === '-v');
  if (setsNamed) return always(rebind(state, operands, undefined));
  if (name === 'source' || name === '.') {
    // The script may set any variable.
    const next = startingState(walk.scope, state.folders);
    return always(operands[0]?.text?.endsWith('bin/activate') ? withVirtualEnv(next) : next);
  }
  return always(state, outputOf({ words: args, input, state, scope: walk.scope }));
}

function walkRun(walk: Walk, args: Arg[], state: ShellState, input: Values, altered: boolean): Effect {
  const words = args.map(({ text }) => text);
  const [file, ...rest] = words;
  if (walk.depth > MAX_DEPTH) return giveUp(walk, state, 'it is nested too deeply');
  if (file === undefined || (file !== '[' && /[*?[]/.test(file)))
    return giveUp(walk, state, 'the name of a command is only known when it runs');
  const { folders } = state;
  const hasVirtualEnv = state.variables.get('VIRTUAL_ENV') !== undefined || CHOOSES_PYTHON.test(file);
  const self: Run = {
    type: 'run',
    words,
    args,
    input,
    folders,
    altered,
    isImplied: walk.isImplied,
    hasVirtualEnv,
  };
  const name = programOf(args[0]);
  // The shell knows its own commands only by their exact names.
  const isBuiltin = args[0]?.text === name;
  if (isBuiltin && (name === 'eval' || name === 'trap')) {
    const script = name === 'trap' ? rest.slice(0, 1) : rest;
    if (script.includes(undefined)) return giveUp(walk, state, `${name} runs text that is only known then`);
    walk.parts.push({ ...self, args: args.slice(0, 1) });
    const effect = walkText(deeper(walk), script.join(' '), state, input);
    return name === 'trap' ? always(state) : effect;
  }
  const wrapped = unwrap(args, input);
  if (!wrapped) {
    walk.parts.push(self);
    return effectOf(walk, args, state, input);
  }
  // Agent programs wrap every command in `bash -lc`, so a plain shell needs no rule of its own.
  const isPlainShell =
    SHELLS.has(name) && wrapped.scripts.length > 0 && !altered && /^(\/usr)?(\/bin\/)?\w+$/.test(file);
  if (!isPlainShell) walk.parts.push({ ...self, args: wrapped.own, input: NO_INPUT });
  if (wrapped.unreadable) return giveUp(walk, state, wrapped.unreadable);
  const inner = { ...walk, isImplied: walk.isImplied || (wrapped.isImplied ?? false) };
  for (const word of wrapped.assignments) {
    const [variable = ''] = word.lead.split('=');
    const text = word.text?.slice(variable.length + 1);
    const values = word.values?.map((value) => value.replace(/^\w+=/, ''));
    assign(inner, state, variable, { ...word, text, values }, true);
  }
  walkScripts(inner, wrapped.scripts, folders, input);
  const innerState = hasVirtualEnv && wrapped.isImplied ? withVirtualEnv(state) : state;
  const [first] = wrapped.commands.map((command) =>
    walkRun(
      deeper(inner),
      command,
      innerState,
      name === 'xargs' ? NO_INPUT : input,
      wrapped.assignments.length > 0,
    ),
  );
  if (first && isBuiltin && /^(builtin|command|time)$/.test(name)) return first;
  return always(
    state,
    name === 'find' ? outputOf({ words: args, input, state, scope: walk.scope }) : first?.output,
  );
}

function walkWords(walk: Walk, node: Command, before: ShellState, input: Values): Effect {
  const assignments = node.prefix.filter((item) => item.type === 'Assignment');
  const assigned = assignments.reduce(
    (next, assignment) => walkAssignment(walk, assignment, next, node.name !== undefined),
    before,
  );
  if (!node.name) {
    if (assignments.length > 0) noteRebinding(walk, before);
    return always(assigned, assignments.length > 0 ? [] : undefined);
  }
  let state = before;
  const isExported = node.name.value !== 'local';
  const args = [node.name, ...node.args].map((word) => {
    if (word.type === 'Word') return expandWord(word, walkSubstitutions(walk, word, before));
    state = walkAssignment(walk, word, state, isExported);
    return literal(word.text);
  });
  // Each value is looked up on disk later, so a glob with many matches counts for more than one step.
  walk.budget.steps -= args.reduce((sum, { values }) => sum + (values?.length ?? 0), 0) / VALUES_PER_STEP;
  return walkRun(walk, args, state, input, assignments.length > 0);
}

/**
 * Redirections are analysed first, because they give the command's input, but are listed after it, as they are written.
 */
function walkCommand(walk: Walk, node: Command, state: ShellState, piped: Values): Effect {
  const redirections: ShellPart[] = [];
  const input = walkRedirects({ ...walk, parts: redirections }, node.redirects, state, piped);
  const effect = walkWords(walk, node, state, input);
  for (const part of redirections) walk.parts.push(part);
  return effect;
}

/** The combined output of several commands is known only if at most one of them prints anything. */
function together(outputs: Values[]): Values {
  const printing = outputs.filter((output) => output?.length !== 0);
  return printing.length > 1 ? undefined : union(printing);
}

function walkList(walk: Walk, nodes: readonly SyntaxNode[], state: ShellState, input: Values): Effect {
  let effect = always(state);
  const outputs = nodes.map((node) => {
    effect = walkNode(walk, node, either(effect), input);
    return effect.output;
  });
  return { ...effect, output: together(outputs) };
}

function walkAndOr(walk: Walk, { commands, operators }: AndOr, state: ShellState, input: Values): Effect {
  let { ok, failed } = always(state);
  const outputs = commands.map((command, n) => {
    const operator = operators[n - 1];
    const next = walkNode(walk, command, operator === '||' ? failed : ok, input);
    // After `cd src || exit`, the shell is in src.
    const exits = command.type === 'Command' && command.name?.value === 'exit';
    if (operator === '||' && exits) failed = ok;
    else {
      ok = operator === '||' ? join(ok, next.ok) : next.ok;
      failed = operator === '&&' ? join(failed, next.failed) : next.failed;
    }
    return next.output;
  });
  return { ok, failed, output: together(outputs) };
}

function walkPipeline(walk: Walk, { commands }: Pipeline, state: ShellState, input: Values): Effect {
  let last = always(state, input);
  for (const command of commands) last = walkNode(walk, command, state, last.output);
  // zsh runs the last command of a pipeline in the shell itself, and bash doesn't.
  return always(join(state, either(last)), last.output);
}

function walkIf(walk: Walk, node: If, state: ShellState, input: Values): Effect {
  let rest = state;
  const ends = [node, ...node.elif].map((branch) => {
    const { ok, failed } = walkNode(walk, branch.clause, rest, input);
    rest = failed;
    return either(walkNode(walk, branch.then, ok, input));
  });
  return always(ends.reduce(join, node.else ? either(walkNode(walk, node.else, rest, input)) : rest));
}

/** Walks a loop's body repeatedly until the state stops growing, and records the parts found in that last round. */
function walkLoop(walk: Walk, entry: ShellState, round: (walk: Walk, state: ShellState) => Effect): Effect {
  let state = entry;
  for (let rounds = 0; walk.budget.steps > 0; rounds++) {
    const attempt: Walk = { ...walk, parts: [], jumps: [] };
    const end = either(round(attempt, state));
    const next = [end, ...attempt.jumps].reduce(join, state);
    if (!hasGrown(state, next)) {
      for (const part of attempt.parts) walk.parts.push(part);
      walk.jumps.push(...attempt.jumps);
      return always(next);
    }
    state = rounds === 0 ? next : widen(state, next);
  }
  return giveUp(walk, state, 'it is too involved');
}

function walkFor(
  walk: Walk,
  { name, wordlist, body }: Omit<For, 'type'>,
  state: ShellState,
  input: Values,
): Effect {
  const items = wordlist?.map((word) => expandWord(word, walkSubstitutions(walk, word, state)));
  for (const file of items?.filter(({ isGlob }) => isGlob) ?? [])
    walk.parts.push({ type: 'read', file, folders: state.folders });
  const values = items && union(items.map((item) => item.values));
  return walkLoop(walk, state, (attempt, start) =>
    walkNode(attempt, body, withVariable(start, name.value, values), input),
  );
}

function walkTest(walk: Walk, expression: TestExpression, state: ShellState): Effect {
  const at = walkSubstitutions(walk, expression, state);
  function visit(node: SyntaxNode): void {
    if (node.type === 'TestUnary' && FILE_TEST.test(node.operator))
      walk.parts.push({ type: 'read', file: expandWord(node.operand, at, false), folders: state.folders });
    else if (node.type.startsWith('Test')) forEachChild(node, visit);
  }
  visit(expression);
  return always(state, []);
}

function walkNode(walk: Walk, node: SyntaxNode, state: ShellState, input: Values): Effect {
  if (--walk.budget.steps < 0) return giveUp(walk, state, 'it is too involved');
  if (walk.depth > MAX_DEPTH) return giveUp(walk, state, 'it is nested too deeply');
  if (REBINDING.has(node.type)) noteRebinding(walk, state);
  switch (node.type) {
    case 'Script':
      if (node.errors?.length) giveUp(walk, state, `it doesn't parse (${node.errors[0]?.message})`);
      return walkList(walk, node.commands, state, input);
    case 'CompoundList':
      return walkList(walk, node.commands, state, input);
    case 'Statement': {
      const effect = walkNode(walk, node.command, state, input);
      return node.background ? always(state) : effect;
    }
    case 'Command':
      return walkCommand(walk, node, state, input);
    case 'AndOr':
      return walkAndOr(walk, node, state, input);
    case 'Pipeline':
      return walkPipeline(walk, node, state, input);
    case 'Redirected':
      return walkNode(walk, node.command, state, walkRedirects(walk, node.redirects, state, input));
    case 'BraceGroup':
      return walkNode(walk, node.body, state, input);
    case 'Subshell':
    case 'Coproc':
      return always(state, walkNode(walk, node.body, state, input).output);
    case 'If':
      return walkIf(walk, node, state, input);
    case 'For':
    case 'Select':
      return walkFor(walk, node, state, input);
    case 'While':
      return walkLoop(walk, state, (attempt, start) =>
        walkList(attempt, [node.clause, node.body], start, input),
      );
    case 'ArithmeticFor': {
      for (const part of [node.initialize, node.test, node.update])
        if (part) walkSubstitutions(walk, part, state);
      const { initialize } = node;
      const counter = initialize?.type === 'ArithmeticBinary' ? initialize.left : undefined;
      const entry =
        counter?.type === 'ArithmeticWord' ? withVariable(state, counter.value, [PLAIN_WORD]) : state;
      return walkLoop(walk, entry, (attempt, start) => walkNode(attempt, node.body, start, input));
    }
    case 'Case': {
      for (const word of [node.word, ...node.items.flatMap(({ pattern }) => pattern)])
        walkSubstitutions(walk, word, state);
      // An item can fall through to the next.
      return always(
        node.items.reduce((now, { body }) => join(now, either(walkNode(walk, body, now, input))), state),
      );
    }
    case 'Function':
      // The body is also walked at its definition, since it may be called in a way that this analysis doesn't see.
      walkNode({ ...deeper(walk), jumps: [] }, node.body, state, undefined);
      return always({ ...state, functions: new Map(state.functions).set(node.name.value, node.body) }, []);
    case 'TestCommand':
      return walkTest(walk, node.expression, state);
    default:
      walkSubstitutions(walk, node, state);
      return always(state);
  }
}

/** Without `start`, the folders that the parts run in and the matches of globs are unknown. */
export function splitShell(command: string, start?: { scope: Scope; cwd: string }): ShellPart[] {
  const scope = start?.scope;
  const walk: Walk = {
    scope,
    parts: [],
    depth: 0,
    isImplied: false,
    jumps: [],
    budget: { steps: MAX_STEPS },
  };
  walkText(walk, command, startingState(scope, start && [start.cwd]), NO_INPUT);
  return walk.parts;
}
