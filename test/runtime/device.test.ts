import { expect, test, vi } from 'vitest';
import { UserError } from '../../src/errors.js';
import { NoCudaProvider } from '../../src/runtime/cuda.js';
import { onDevice } from '../../src/runtime/device.js';

test('a machine with no CUDA provider gets one short line', async () => {
  const report = vi.fn();
  const open = async (device) => (device === 'cpu' ? device : Promise.reject(new NoCudaProvider('absent')));
  expect(await onDevice('auto', open, report)).toBe('cpu');
  expect(report.mock.calls).toEqual([[expect.stringMatching(/^Using the CPU\..{0,65}$/)]]);
});

test('a fault that the CPU shares is not put down to CUDA', async () => {
  const [report, fault] = [vi.fn(), new UserError('A package is missing.')];
  await expect(onDevice('auto', () => Promise.reject(fault), report)).rejects.toBe(fault);
  expect(report).not.toHaveBeenCalled();
});

test('an unknown device is refused, and does not fall back to the CPU', async () => {
  await expect(onDevice('gpu', vi.fn(), vi.fn())).rejects.toThrow(/no device "gpu".*auto, cuda, cpu/);
});
