/** Cargo and Go. Their setup only downloads, so that a failed download is not taken for a failed test. */
import { type Folder, type Toolchain, words } from './folder.ts';

export function detectCargo(folder: Folder): Toolchain | undefined {
  if (!folder.has('Cargo.toml')) return undefined;
  return {
    program: 'cargo',
    setup: [words('cargo fetch', folder.tracks('Cargo.lock') && '--locked')],
    check: 'cargo test --workspace',
  };
}

export function detectGo(folder: Folder): Toolchain | undefined {
  const isWorkspace = folder.tracks('go.work');
  if (!isWorkspace && !folder.has('go.mod')) return undefined;
  return {
    program: 'go',
    setup: folder.tracks('vendor/modules.txt') ? [] : ['go mod download'],
    // `./...` stops at the edge of a module.
    check: isWorkspace ? "go test $(go list -m -f '{{.Path}}/...')" : 'go test ./...',
  };
}
