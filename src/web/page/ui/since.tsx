import { useEffect, useState } from 'preact/hooks';
import { formatDuration } from '../../../base/text/duration.ts';

/** Shows how long ago `at` was, such as `3m`, and keeps that current. */
export function Since({ at }: { at: string }) {
  const describe = () => formatDuration(Date.now() - Date.parse(at));
  const [, setText] = useState(describe);
  useEffect(() => {
    const timer = setInterval(() => setText(describe()), 1000);
    return () => clearInterval(timer);
  }, [at]);
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {describe()}
    </time>
  );
}
