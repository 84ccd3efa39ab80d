import fs from 'node:fs';
import path from 'node:path';

/** The first arguments with which muster runs itself. They are not commands for the user. */
export const BACKGROUND_WORD = '__background';
export const BUILTIN_WORD = '__builtin';
export const HOST_WORD = '__host';

/** The folder of the build that `self` runs. */
export const distDir = (self: readonly string[]) => path.dirname(fs.realpathSync(self.at(-1) ?? ''));
