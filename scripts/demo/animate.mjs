// Draws captured terminal screens as an SVG that plays them in a loop. It needs no script, so a README can show it.
const CELL = { width: 8.4, height: 18 };
const MARGIN = 14;
const COLOURS = { 31: '#ff7b72', 32: '#7ee787', 33: '#e3b341', 34: '#79c0ff', 35: '#d2a8ff', 36: '#76e3ea' };

/** What each of the terminal's style codes does to the current style. */
function restyle(style, code) {
  if (code === 0) return {};
  if (code === 1) return { ...style, bold: true };
  if (code === 2) return { ...style, dim: true };
  if (code === 22) return { fill: style.fill };
  return code >= 30 && code <= 39 ? { ...style, fill: COLOURS[code] } : style;
}

const escapeXml = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function span(text, { fill, bold, dim }) {
  const attributes = [
    fill && ` fill="${fill}"`,
    bold && ' font-weight="bold"',
    dim && ' fill-opacity=".6"',
  ].filter(Boolean);
  return attributes.length > 0 ? `<tspan${attributes.join('')}>${escapeXml(text)}</tspan>` : escapeXml(text);
}

/** A style lasts from one line into the next, as in a terminal. */
function drawScreen(screen, columns) {
  let style = {};
  const lines = screen
    .split('\n')
    .flatMap((line) =>
      line.includes('\x1b') ? line : (line.match(new RegExp(`.{1,${columns}}`, 'g')) ?? ''),
    );
  return lines.map((line, row) => {
    const [plain, ...styled] = line.split('\x1b[');
    let spans = span(plain, style);
    for (const part of styled) {
      const end = part.indexOf('m');
      style = part.slice(0, end).split(';').map(Number).reduce(restyle, style);
      if (end + 1 < part.length) spans += span(part.slice(end + 1), style);
    }
    return line === '' ? '' : `<text y="${(row + 1) * CELL.height - 4}">${spans}</text>`;
  });
}

/** The frames stand one below the other, and the strip jumps from each to the next. */
export function animate(frames, { columns, rows }) {
  const width = Math.ceil(columns * CELL.width) + 2 * MARGIN;
  const height = rows * CELL.height + 2 * MARGIN;
  const total = frames.reduce((sum, { ms }) => sum + ms, 0);
  const at = (frame) => `transform:translateY(${-frames.indexOf(frame) * height}px)`;
  let elapsed = 0;
  const steps = frames.map((frame) => {
    const step = `${((100 * elapsed) / total).toFixed(2)}%{${at(frame)}}`;
    elapsed += frame.ms;
    return step;
  });
  const longest = frames.reduce((best, frame) => (frame.ms > best.ms ? frame : best));
  const strip = frames.map(
    ({ screen }, n) =>
      `<g transform="translate(${MARGIN} ${n * height + MARGIN})">${drawScreen(screen, columns).join('')}</g>`,
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" xml:space="preserve">
<title>muster starts three agents, shows them, lands the proven one and undoes that</title>
<style>
text{font:14px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;white-space:pre}
#strip{${at(longest)}}
@media (prefers-reduced-motion:no-preference){#strip{animation:play ${total}ms step-end infinite}}
@keyframes play{${steps.join('')}}
</style>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
<g id="strip" fill="#e6edf3">
${strip.join('\n')}
</g>
</svg>
`;
}
