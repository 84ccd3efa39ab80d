import { MusterError } from '../base/error.ts';
import { safeName } from '../tmux/sessions.ts';

const NAMES = `
  aaron abby ada adam aisha alan alex alice amara amir amy ana andre anika anna anton aria arjun asha ava
  axel bea bella ben beth bianca boris brian bruno caleb cara carl carmen celia chen chloe chris clara
  cole cora cyrus dana daniel dario david diego dina dora dylan eden edith elena eli ella elsa emil emma
  enzo eric erin esme ethan eva ezra farah felix finn fiona flora frank freya gabe gemma george gina grace
  greta gus hana hank harry hazel heidi helen henry hiro holly hugo ian ida igor imani ines iris isaac
  ivan ivy jack jade james jana jasper jenna joel john jonas jose joy juan judy julia june kai kara karim
  kate keith kenji kevin kira kofi lars laura leah lena leo liam lily lin lola louis lucas lucy luna malik
  marco maria mark marta mason maya mei mia milo mina miriam molly nadia naomi nate neil nico nina noah
  nora olga oliver omar oscar otto owen pablo paul pearl pedro penny peter petra philip pia priya quinn
  rachel rafael ravi reed remy rita robin rosa ross ruby ruth ryan sam sarah sasha sean selma seth simon
  sofia stella suki sven talia tara tess theo tina toby tom tyler uma una vera victor viola wanda wendy
  will xena yara yuki yusuf zack zara zoe
`
  .trim()
  .split(/\s+/);

/** Checks a name that a user chose, and returns it in the form in which muster stores it. */
export function checkName(typed: string): string {
  const name = typed.trim().toLowerCase();
  if (name !== '' && name.length <= 40 && safeName(name) === name && name !== 'all') return name;
  throw new MusterError('usage', `"${typed}" can't be an agent's name.`, {
    hint: 'use up to 40 letters, digits, - and _, with no - at either end; "all" is reserved',
  });
}

/** Returns the first of `name`, `name-2`, `name-3` and so on that is not taken. */
export function numbered(name: string, isTaken: (candidate: string) => boolean): string {
  for (let n = 1; ; n++) {
    const candidate = n === 1 ? name : `${name}-${n}`;
    if (!isTaken(candidate)) return candidate;
  }
}

export function unusedName(taken: ReadonlySet<string>): string {
  const free = NAMES.filter((name) => !taken.has(name));
  const pool = free.length > 0 ? free : NAMES;
  return numbered(pool[Math.floor(Math.random() * pool.length)] ?? 'sarah', (name) => taken.has(name));
}
