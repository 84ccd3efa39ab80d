/**
 * The token arrives after the # of the printed address, a part that browsers send to no server. It is kept in local
 * storage, which a dev server on another port can't read.
 */
const KEY = 'muster-token';

/** The token from the address, which is used until the server has accepted or refused it. */
let offered: string | undefined;

/**
 * Any site can open this page with a made-up token, so a new token replaces a stored one only if the server accepts
 * it.
 */
export function takeTokenFromAddress(): void {
  const [, given] = /^#token=([\w-]+)$/.exec(location.hash) ?? [];
  if (!given) return;
  history.replaceState(null, '', '#/');
  if (!localStorage.getItem(KEY)) localStorage.setItem(KEY, given);
  offered = given;
  post('token', {}).then(
    ({ ok }) => {
      if (ok) localStorage.setItem(KEY, given);
      offered = undefined;
    },
    () => {},
  );
}

export const token = () => offered ?? localStorage.getItem(KEY) ?? '';

export const post = (route: string, body: unknown, signal?: AbortSignal) =>
  fetch(`/api/${route}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token()}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal: signal ?? null,
  });
