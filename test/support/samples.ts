/** File contents that landing must tell apart. They are put together here so that this repository holds none of them. */

export const conflict = (size = 7) =>
  `${'<'.repeat(size)} HEAD\nours\n${'='.repeat(size)}\ntheirs\n${'>'.repeat(size)} main\n`;

const pem = (label) => `-----BEGIN ${label}-----\n${'QUJD'.repeat(16)}\n-----END ${label}-----\n`;

export const PRIVATE_KEY = pem('OPENSSH PRIVATE KEY');
export const CERTIFICATE = pem('CERTIFICATE');
export const CORE_DUMP = '\x7fELF\x02\x01\x01\0\0\0';
