export type Finding = {
  /** A `note` is worth knowing, but doesn't mean that anything of muster's is broken. */
  level: 'ok' | 'note' | 'problem';
  subject: string;
  message: string;
  /** Stands in for the message after a repair, if the message says that the thing was left as it is. */
  reason?: string | undefined;
  hint?: string | undefined;
  /** Repairs the problem, and says what was done. */
  fix?: (() => Promise<string>) | undefined;
};

/** What is wrong with one agent. `repair` runs under that agent's lock. */
export type Fault = Omit<Finding, 'subject' | 'fix'> & { repair?: () => Promise<string> };
