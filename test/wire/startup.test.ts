import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ProtocolViolation } from '../../src/wire/frames.js';
import { readStartupPacket, startupMessage, startupPacketLength } from '../../src/wire/startup.js';
import { readSwitches } from '../../src/wire/switches.js';

const SEEDED = { seed: 20260101, numRuns: 1000 };
const text = (minLength) => fc.string({ unit: fc.constantFrom(...'ab=- \\\t\n\xe9\xa0'), minLength });

describe('start-up packets', () => {
  test('a StartupMessage reads back as it was written', () => {
    const property = fc.property(fc.nat(0xffff), fc.array(fc.tuple(text(1), text(0))), (minor, parameters) => {
      const version = 0x30000 + minor;
      const bytes = startupMessage(version, parameters);
      expect(startupPacketLength(bytes)).toBe(bytes.length);
      expect(readStartupPacket(bytes)).toEqual({ kind: 'StartupMessage', version, parameters });
    });
    fc.assert(property, SEEDED);
  });

  test('any other bytes are a protocol violation', () => {
    const bodies = fc.array(fc.constantFrom(0, 0, 0x61, 0xff), { maxLength: 12 });
    const property = fc.property(bodies, (body) => {
      const bytes = Buffer.from([0, 0, 0, 8 + body.length, 0, 3, 0, 0, ...body]);
      const wellFormed = /^([^0]+0[^0]*0)*0$/.test(body.map((byte) => (byte ? 'x' : '0')).join(''));
      if (wellFormed) expect(startupMessage(0x30000, readStartupPacket(bytes).parameters)).toEqual(bytes);
      else expect(() => readStartupPacket(bytes)).toThrow(ProtocolViolation);
    });
    fc.assert(property, SEEDED);
  });

  test.each(['GET ', '\0\0\0\x07', '\0\0\x27\x15', '\xff\xff\xff\xff'])('%j is no length', (head) => {
    expect(() => startupPacketLength(Buffer.from(head, 'latin1'))).toThrow(ProtocolViolation);
  });
});

describe('switches in options', () => {
  test.each([
    ['-c cow.session=a', [['cow.session', 'a']]],
    ['-ccow.session=a=b', [['cow.session', 'a=b']]],
    ['--work-mem=7MB', [['work_mem', '7MB']]],
    [String.raw`  -c   a=x\ y\\ -e -c b=`, [['a', 'x y\\'], undefined, ['b', '']]],
    ['-c', [undefined]],
  ])('%j', (options, settings) => {
    expect(readSwitches(options).map(({ setting }) => setting)).toEqual(settings);
  });

  test('any value survives escaping', () => {
    const property = fc.property(fc.array(text(0)), (values) => {
      const options = values.map((value) => `-c name=${value.replace(/[\\ \t\n]/g, '\\$&')}`).join(' ');
      expect(readSwitches(options).map(({ setting }) => setting[1])).toEqual(values);
    });
    fc.assert(property, SEEDED);
  });

  test('joining the switches again changes none of them', () => {
    const property = fc.property(fc.string({ unit: fc.constantFrom('-c', '--', ' ', '\\', 'a', '=') }), (options) => {
      const switches = readSwitches(options);
      expect(readSwitches(switches.map((one) => one.text).join(' '))).toEqual(switches);
    });
    fc.assert(property, SEEDED);
  });
});
