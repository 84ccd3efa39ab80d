/**
 * Lets the browser's Back button close a dialog. A dialog gets an extra entry in the browser's history, at the same
 * address. A page can't delete an entry, so one whose dialog was closed in another way is used again or skipped.
 */
const EXTRA = 'dialog';

const extraEntryAddress = () => (history.state === EXTRA ? location.hash : undefined);

/** The address of the extra entry, while that is the current one. */
let extraAt = extraEntryAddress();
let closeDialog: (() => void) | undefined;

addEventListener('popstate', () => {
  const left = extraAt;
  extraAt = extraEntryAddress();
  if (closeDialog) closeDialog();
  else if (left === location.hash && extraAt === undefined) history.back();
});

/** Has Back call `close`, until the function that this returns is called. */
export function closeOnBack(close: () => void): () => void {
  if (history.state !== EXTRA) history.pushState(EXTRA, '');
  extraAt = location.hash;
  closeDialog = close;
  return () => {
    if (closeDialog === close) closeDialog = undefined;
  };
}
