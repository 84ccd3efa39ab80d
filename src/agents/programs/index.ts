/** This folder holds one adapter for each program that muster knows. Files that share a prefix make up one adapter. */
import type { Adapter } from '../adapter.ts';
import { aider } from './aider.ts';
import { builtin } from './builtin.ts';
import { claude } from './claude/claude.ts';
import { codex } from './codex/codex.ts';
import { cursorAgent } from './cursor-agent.ts';
import { gemini } from './gemini/gemini.ts';
import { opencode } from './opencode/opencode.ts';

export const ADAPTERS: Adapter[] = [builtin, claude, codex, aider, cursorAgent, gemini, opencode];

export const findAdapter = (name: string | undefined) => ADAPTERS.find((adapter) => adapter.name === name);
