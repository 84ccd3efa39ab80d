import { useState } from 'preact/hooks';
import { listed } from '../../../base/text/words.ts';
import { unmistakable } from '../../../ui/escape.ts';
import type { Untrusted } from '../../api/repository.ts';
import { useTopic } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { useCall } from '../ui/use-call.ts';

function Question({ repository, config, question, lines }: Untrusted & { repository: string }) {
  const [isShown, show] = useState(false);
  const { run, busy, problem } = useCall({ inline: true });
  const names = unmistakable(listed(question.settings.map(({ name }) => name)));
  return (
    <Notice tone="warn">
      <p>
        <code>{unmistakable(question.file)}</code> has settings that can run commands as you, or reach what is
        yours. They are not used until you trust them: {names}.
      </p>
      {isShown && <pre class="output whole">{lines.join('\n')}</pre>}
      {problem && <ProblemNotice problem={problem} />}
      <p class="row">
        <Button small onClick={() => show(!isShown)}>
          {isShown ? 'Not now' : 'Read them'}
        </Button>
        {isShown && (
          <Button small icon="key" busy={busy} onClick={() => run('trust', repository, { config, question })}>
            Trust these settings
          </Button>
        )}
      </p>
    </Notice>
  );
}

/** Asks what `muster trust` asks, if there is anything to ask. Settings that change are folded away, to be read anew. */
export function TrustNotice({ repository }: { repository: string }) {
  const { value = [] } = useTopic('untrusted', repository, undefined);
  return (
    <>
      {value.map((each) => (
        <Question key={JSON.stringify(each)} repository={repository} {...each} />
      ))}
    </>
  );
}
