/** Works out a repository's address on its forge, the site such as GitHub that a git remote points to. */

export type Forge = {
  /** `other` may be GitHub Enterprise, which only gh can tell. */
  kind: 'github' | 'gitlab' | 'bitbucket' | 'other';
  /** The repository's web address, with no user, password or query. */
  home: string;
};

const KINDS = ['github', 'gitlab', 'bitbucket'] as const;

/** Returns undefined for a remote that is a local folder. */
export function findForge(remoteUrl: string): Forge | undefined {
  const address = remoteUrl.includes('://') ? remoteUrl : remoteUrl.replace(/^([^/:]+):\/?/, 'ssh://$1/');
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.hostname || url.protocol === 'file:') return undefined;
  // An ssh address loses its port, and the `ssh.` or `altssh.` under which some forges offer ssh on port 443.
  const origin = /^https?:$/.test(url.protocol)
    ? url.origin
    : `https://${url.hostname.toLowerCase().replace(/^(alt)?ssh\.(?=(github|gitlab)\.com$|bitbucket\.org$)/, '')}`;
  const labels = new URL(origin).hostname.split('.');
  return {
    kind: KINDS.find((kind) => labels.includes(kind)) ?? 'other',
    home: origin + url.pathname.replace(/(\.git)?\/?$/, ''),
  };
}

export const suitsGh = ({ kind }: Forge) => kind === 'github' || kind === 'other';

/** The page on which a person opens the pull request. */
export function newRequestAddress({ kind, home }: Forge, branch: string, into: string): string | undefined {
  const inPath = (name: string) => name.split('/').map(encodeURIComponent).join('/');
  const source = encodeURIComponent(branch);
  const dest = encodeURIComponent(into);
  return {
    github: `${home}/compare/${inPath(into)}...${inPath(branch)}?expand=1`,
    gitlab: `${home}/-/merge_requests/new?merge_request%5Bsource_branch%5D=${source}&merge_request%5Btarget_branch%5D=${dest}`,
    bitbucket: `${home}/pull-requests/new?source=${source}&dest=${dest}`,
    other: undefined,
  }[kind];
}
