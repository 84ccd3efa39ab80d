/** Bundler, and Rails. */
import type { Folder, Toolchain } from './folder.ts';

function testCommand(folder: Folder): string | undefined {
  const gems = `${folder.read('Gemfile')}${folder.read('Gemfile.lock')}`;
  const isMinitestSpec = !folder.has('.rspec') && gems.includes('minitest') && !gems.includes('rspec');
  if (folder.tracksAny(/^spec\/.*_spec\.rb$/))
    return isMinitestSpec ? 'bundle exec rake' : 'bundle exec rspec';
  if (!folder.tracksAny(/^test\/.*\.rb$/)) return undefined;
  if (folder.has('bin/rails')) return 'bin/rails test';
  return folder.has('Rakefile') ? 'bundle exec rake test' : undefined;
}

export function detectRuby(folder: Folder): Toolchain | undefined {
  const isRails = folder.has('bin/rails');
  const check = testCommand(folder);
  // Many projects in other languages have a Gemfile only for their website or for CocoaPods.
  const isRuby =
    isRails || check !== undefined || folder.tracksAny(/^([^/]*\.gemspec|config\.ru|lib\/.*\.rb)$/);
  if (!isRuby || !(isRails || folder.has('Gemfile'))) return undefined;
  return {
    program: 'bundle',
    setup: ['bundle check || bundle install'],
    check,
    dev: isRails ? { command: 'bin/rails server --port $PORT', source: 'bin/rails' } : undefined,
  };
}
