/** People paste keys into prompts, and a commit is published, so the ones that can be recognised are blanked. */
import type { Env } from '../../base/env.ts';

const BLANK = '[secret]';
const SECRET_NAME = /(^|_)(KEY|TOKEN|SECRET|PASSWORD)$/i;
/** A shorter value may well be an ordinary word. */
const SHORTEST_SECRET = 12;

const SHAPES = [
  /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z0-9 ]{1,50}-----|$)/g,
  // These are the tokens that announce themselves: OpenAI's, Anthropic's, Stripe's, GitHub's, GitLab's and so on.
  /(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|hf_|AIza|AKIA|eyJ)(?=[\w.-]{0,60}[A-Z\d])[\w.-]{15,}\w/g,
  /(?<=:\/\/[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)/g,
  /(?<=\bBearer )(?=[\w.~+/=-]{0,60}\d)[\w.~+/=-]{16,}/g,
  /(?<=(?:KEY|TOKEN|SECRET|PASSWORD)=["']?)(?!\$)[^\s"'`]{8,}/g,
];

export function withoutSecrets(text: string, env: Env): string {
  const values = Object.entries(env).flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) && value.length >= SHORTEST_SECRET ? value : [],
  );
  return [...values, ...SHAPES].reduce<string>((rest, secret) => rest.replaceAll(secret, BLANK), text);
}
