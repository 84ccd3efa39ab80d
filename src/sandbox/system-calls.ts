/**
 * A seccomp filter for what no namespace covers: pushing keys into a terminal, and the kernel's store of the user's
 * credentials. It is a program in classic BPF, which seccomp(2) describes.
 */

/** How one kind of program numbers its system calls. `keyring` has add_key, request_key and keyctl. */
type Convention = { arch: number; ioctl: number; keyring: number[] };

/** A 64-bit processor also runs 32-bit programs, which have other numbers. */
const CONVENTIONS: Partial<Record<NodeJS.Architecture, Convention[]>> = {
  x64: [
    { arch: 0xc000003e, ioctl: 16, keyring: [248, 249, 250] },
    { arch: 0x40000003, ioctl: 54, keyring: [286, 287, 288] },
  ],
  arm64: [
    { arch: 0xc00000b7, ioctl: 29, keyring: [217, 218, 219] },
    { arch: 0x40000028, ioctl: 54, keyring: [309, 310, 311] },
  ],
};

const TIOCSTI = 0x5412;
const TIOCLINUX = 0x541c;
/** The x32 convention shares x86-64's `arch`, and numbers its calls from here. */
const FIRST_X32_CALL = 0x40000000;

/** Offsets in `struct seccomp_data`. The kernel reads only the low half of an ioctl's request, and so does this. */
const FIELDS = { call: 0, arch: 4, request: 24 };

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];

const IF_EQUAL = 0x15;
const IF_AT_LEAST = 0x35;
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const FAIL_WITH_EPERM: Instruction = [0x06, 0, 0, 0x00050001];

const load = (offset: number): Instruction => [0x20, 0, 0, offset];

const when = (test: number, value: number, steps: Instruction[]): Instruction[] => [
  [test, 0, steps.length, value],
  ...steps,
];

const refuse = (values: number[]) => values.flatMap((value) => when(IF_EQUAL, value, [FAIL_WITH_EPERM]));

function rulesFor({ arch, ioctl, keyring }: Convention): Instruction[] {
  return when(IF_EQUAL, arch, [
    load(FIELDS.call),
    ...when(IF_AT_LEAST, FIRST_X32_CALL, [FAIL_WITH_EPERM]),
    ...refuse(keyring),
    ...when(IF_EQUAL, ioctl, [load(FIELDS.request), ...refuse([TIOCSTI, TIOCLINUX])]),
    ALLOW,
  ]);
}

export const hasSystemCallFilter = () => process.arch in CONVENTIONS;

export function systemCallFilter(): Buffer {
  const program = [
    load(FIELDS.arch),
    ...(CONVENTIONS[process.arch] ?? []).flatMap(rulesFor),
    FAIL_WITH_EPERM,
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [n, [code, skipIfTrue, skipIfFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(code, n * 8);
    bytes.writeUInt8(skipIfTrue, n * 8 + 2);
    bytes.writeUInt8(skipIfFalse, n * 8 + 3);
    bytes.writeUInt32LE(operand, n * 8 + 4);
  }
  return bytes;
}
