/**
 * This folder is the application that `muster web` serves to the browser, written with Preact. `app.tsx` chooses the
 * view, each view has a folder, `ui/` holds the parts that they share, and `api.ts` talks to the server.
 */
// The shared styles are imported first, so that each view's own styles come after them.
import './base.css';
import './ui/ui.css';
import './ui/controls.css';
import './ui/overlays.css';
import './shell.css';
import './fleet/fleet.css';
import { render } from 'preact';
import { App } from './app.tsx';
import { stayConnected } from './connection.ts';
import { takeTokenFromAddress } from './token.ts';

takeTokenFromAddress();
addEventListener('hashchange', takeTokenFromAddress);
render(<App />, document.body);
void stayConnected();
